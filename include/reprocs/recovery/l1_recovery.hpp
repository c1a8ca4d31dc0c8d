#pragma once

#include <string>

#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/recovery/frame_splitter.hpp>
#include <reprocs/recovery/l1_solver.hpp>
#include <reprocs/recovery/stuck_channels.hpp>
#include <reprocs/recovery/threshold_rules.hpp>

namespace reprocs {

/// Both papers' projected compressive sensing: ℓ1 minimisation, a threshold, then least squares on the support.
template <class ScalarType>
class L1Recovery {
 public:
  using Scalar = ScalarType;
  using Options = L1Options;

  L1Recovery() = default;
  explicit L1Recovery(const Options& options) : options_(options) { options.validate(); }

  void prepare(const Model<Scalar>& model);

  void recover(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step);

  void remember(const Model<Scalar>& model, const Step<Scalar>& step);

  void anticipate(const Model<Scalar>& model, const MatrixView<Scalar>& frames);

  [[nodiscard]] const FrameSplitter<Scalar>& splitter() const { return splitter_; }

  static std::string kind() { return "l1"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("splitter", splitter_);
    archive("rules", rules_);
    archive("stuck", stuck_);
  }

 private:
  [[nodiscard]] bool expects_outliers() const { return options_.threshold.value_or(0) < Options::no_outliers; }

  Options options_;
  FrameSplitter<Scalar> splitter_;
  detail::ThresholdRules<Scalar> rules_;
  detail::StuckChannels<Scalar> stuck_;
  detail::L1Solver<Scalar> l1_;
  detail::Thresholds chosen_;  // For the last frame.
  IndexList support_;
};

template <class Scalar>
void L1Recovery<Scalar>::prepare(const Model<Scalar>& model) {
  splitter_.prepare(model, false);
  l1_.prepare(model);
  stuck_.prepare(model.channels());
  detail::reserve_channels(model.channels(), support_);
}

template <class Scalar>
void L1Recovery<Scalar>::recover(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step) {
  splitter_.set_aside(stuck_.list());
  if (splitter_.start(model, frame, step)) {
    support_.clear();
    if (expects_outliers()) {
      const Index observed = model.channels() - detail::count(splitter_.ignored());
      chosen_ = rules_.choose(options_, model, splitter_.values(), step, observed);
      l1_.find_support(model, splitter_, step, chosen_.noise_bound, chosen_.threshold, support_);
    }
    if (support_ != step.support) {
      step.support = support_;
      splitter_.refit(model, step);
    }
  }
  splitter_.finish(model, frame, step);
}

template <class Scalar>
void L1Recovery<Scalar>::remember(const Model<Scalar>& model, const Step<Scalar>& step) {
  splitter_.remember(step);
  if (!expects_outliers()) return;
  if (!options_.threshold || !options_.noise_bound) rules_.remember(model, step, stuck_.list());
  if (model.measured()) stuck_.watch(step, splitter_.spread(), model.scale, chosen_.threshold);
}

template <class Scalar>
void L1Recovery<Scalar>::anticipate(const Model<Scalar>& model, const MatrixView<Scalar>& frames) {
  splitter_.anticipate(model, frames);
}

}  // namespace reprocs
