#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include <reprocs/core/errors.hpp>
#include <reprocs/recovery/frame_splitter.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs {

struct SelfScaledOptions {
  double sigmas = 5;  ///< An outlier lies this many standard deviations from its fit.

  void validate() const { detail::require_between("sigmas", sigmas, 1, 1000); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sigmas", sigmas);
    validate();
  }
};

/// Concentration steps: fit on the presumed inliers, flag what lies far from the fit, and repeat.
///
/// "Far" is measured by the model's noise or the frame's own, whichever is more. After a change the threshold thus
/// widens by itself, and the frame is not lost.
template <class ScalarType>
class SelfScaledRecovery {
 public:
  using Scalar = ScalarType;
  using Options = SelfScaledOptions;
  static constexpr bool misses_after_change = true;

  SelfScaledRecovery() = default;
  explicit SelfScaledRecovery(const Options& options) : options_(options) { options.validate(); }

  void prepare(const Model<Scalar>& model);

  void recover(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step);

  void remember(const Model<Scalar>& model, const Step<Scalar>& step);

  void anticipate(const Model<Scalar>& model, const MatrixView<Scalar>& frames);

  [[nodiscard]] const FrameSplitter<Scalar>& splitter() const { return splitter_; }

  static std::string kind() { return "self-scaled"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("splitter", splitter_);
  }

 private:
  static constexpr int max_iterations = 16;
  static constexpr Index least_freedom = 6;  // With fewer spare entries, a frame's own scale is its outliers'.

  double choose_cut(const Model<Scalar>& model, const Step<Scalar>& step, double& last_scale) {
    const Index excluded = detail::count(splitter_.excluded());
    const double inliers = detail::real(model.channels() - excluded);
    const double freedom = inliers - detail::real(model.rank());
    // The fit itself is less sure for each entry that it lacks.
    const double doubt =
        detail::real(model.rank() * excluded) / (std::max(freedom, 1.0) * detail::real(model.channels()));
    const double sigmas = options_.sigmas * std::sqrt(1 + doubt);
    if (freedom < least_freedom) return sigmas * noise_;
    const double plain = std::sqrt(splitter_.fit().energy() / freedom);
    if (plain <= (1.1 + 2 / std::sqrt(freedom)) * noise_) return sigmas * noise_;

    const double robust = detail::robust_scale<Scalar>(step.residual, excluded) * std::sqrt(inliers / freedom);
    const double scale = std::max(std::min(robust, plain), noise_);
    const bool shrinking = scale < 0.8 * std::exchange(last_scale, scale) && robust > 2 * noise_;
    return (shrinking && plain > detail::hidden_outliers_ratio * robust ? std::min(detail::tight_cut, sigmas)
                                                                        : sigmas) *
           scale;
  }

  /// Sets next_. An entry pulls the fit toward itself by its leverage, so the test is on studentised residuals.
  void flag(const Model<Scalar>& model, const Step<Scalar>& step, double limit) {
    const auto cut = static_cast<Scalar>(limit);
    const Scalar* const residual = step.residual.data();
    const Scalar* const unfitted = unfitted_.data();
    const Scalar* const values = splitter_.values().data();
    newly_out_.clear();
    if (splitter_.fit().peak() > cut * least_unfitted_) {
      detail::select(
          model.channels(), [=](Index i) { return std::abs(residual[i]) > cut * unfitted[i]; }, newly_out_);
    }
    const Index spare = model.channels() - detail::count(splitter_.excluded()) - model.rank();
    if (model.rank() > 0 && !newly_out_.empty() && 2 * detail::count(newly_out_) > spare) {
      // One outlier can bend a small fit until every entry looks wrong, so take the worst alone.
      const auto milder = [=](Index a, Index b) {
        return std::abs(residual[a]) * unfitted[b] < std::abs(residual[b]) * unfitted[a];
      };
      newly_out_.assign(spare > 1 ? 1 : 0, Index{*std::max_element(newly_out_.begin(), newly_out_.end(), milder)});
    }
    still_out_.clear();
    for (const Index i : step.support) {
      if (std::abs(values[i] - step.low_rank[i]) * unfitted[i] > cut) still_out_.push_back(i);
    }
    detail::unite(still_out_, newly_out_, next_);
  }

  Options options_;
  FrameSplitter<Scalar> splitter_;
  Vector<Scalar> unfitted_;  // √(1 - leverage).
  Scalar least_unfitted_ = 1;
  double noise_ = 0;
  IndexList still_out_;
  IndexList newly_out_;
  IndexList next_;
};

template <class Scalar>
void SelfScaledRecovery<Scalar>::prepare(const Model<Scalar>& model) {
  splitter_.prepare(model, true);
  unfitted_ = detail::unfitted_shares(model.basis).cwiseSqrt();
  least_unfitted_ = unfitted_.minCoeff();
  noise_ = std::max(detail::working_noise(model), model.entry_error);
  detail::reserve_channels(model.channels(), still_out_, newly_out_, next_);
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::recover(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step) {
  bool determined = splitter_.start(model, frame, step);
  double last_scale = std::numeric_limits<double>::max();
  for (int iteration = 0; determined && iteration < max_iterations; ++iteration) {
    flag(model, step, choose_cut(model, step, last_scale));
    if (next_ == step.support) break;
    step.support = next_;
    determined = splitter_.refit(model, step);
  }
  // Any few entries can be fitted, so the fit of a handful does not show that the others are the wrong ones.
  const Index inliers = model.channels() - detail::count(splitter_.excluded());
  if (model.rank() > 0 && inliers - model.rank() < least_freedom && inliers <= detail::count(step.support)) {
    splitter_.reject_if_wild();
  }
  splitter_.finish(model, frame, step);
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::remember(const Model<Scalar>& /*model*/, const Step<Scalar>& step) {
  splitter_.remember(step);
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::anticipate(const Model<Scalar>& model, const MatrixView<Scalar>& frames) {
  splitter_.anticipate(model, frames);
}

}  // namespace reprocs
