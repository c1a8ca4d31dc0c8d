#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include <reprocs/adaptive/channel_judge.hpp>
#include <reprocs/adaptive/corrupt_rows.hpp>
#include <reprocs/core/errors.hpp>
#include <reprocs/recovery/frame_splitter.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs {

struct SelfScaledOptions {
  double sigmas = detail::usual_sigmas;  ///< An outlier lies this many standard deviations from its fit.

  void validate() const { detail::require_between("sigmas", sigmas, 1, 1000); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sigmas", sigmas);
    validate();
  }
};

/// The adaptive tracker's recovery. Concentration steps keep whatever lies far from the fit out of it, and a
/// ChannelJudge then says which of those readings, and which others, are to be replaced.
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
  void train(const Model<Scalar>& model, const History<Scalar>& training);
  void follow(const Model<Scalar>& model, const Step<Scalar>& step);

  [[nodiscard]] const FrameSplitter<Scalar>& splitter() const { return splitter_; }

  static std::string kind() { return "self-scaled"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("splitter", splitter_);
    archive("judge", judge_);
    archive("corrupt", corrupt_);
  }

 private:
  static constexpr int max_iterations = 16;
  static constexpr int max_exclusions = 3;         // Of the judge's suspects, each at the cost of another fit.
  static constexpr double ordinary_excess = 1.1;   // Of a frame's noise over the model's, besides chance.
  static constexpr double still_shrinking = 0.8;   // Of the last iteration's scale.
  static constexpr double negligible_shift = 0.2;  // Of the variance that noise gives the coefficients, and the frame.
  static constexpr Scalar largest_residual = 100;  // In noise units. A reading that is kept teaches no more than this.

  void concentrate(const Model<Scalar>& model, Step<Scalar>& step) {
    double last_scale = std::numeric_limits<double>::max();
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      flag(model, step, choose_cut(model, step, last_scale));
      if (next_ == step.support || negligible_change(model, step)) break;
      step.support = next_;
      if (!splitter_.refit(model, step)) return;
    }
  }

  double choose_cut(const Model<Scalar>& model, const Step<Scalar>& step, double& last_scale) {
    const Index excluded = detail::count(splitter_.excluded());
    const double inliers = detail::real(model.channels() - excluded);
    const double freedom = inliers - detail::real(model.rank());
    const double sigmas = options_.sigmas;
    scale_ = noise_;
    if (freedom < 2) return sigmas * noise_;
    const double energy = splitter_.fit().energy();
    const double plain = std::sqrt(energy / freedom);
    if (plain <= (ordinary_excess + 2 / std::sqrt(freedom)) * noise_) return sigmas * noise_;

    // Among few channels, a lone spike bends the fit and makes up the frame's whole scale.
    const double worst = static_cast<double>(step.residual.cwiseQuotient(unfitted_).cwiseAbs2().maxCoeff());
    const double beside_worst = std::sqrt(std::max(energy - worst, 0.0) / (freedom - 1));
    const double robust = detail::robust_scale<Scalar>(step.residual, excluded) * std::sqrt(inliers / freedom);
    scale_ = std::max(std::min(robust, beside_worst), noise_);
    const bool shrinking = scale_ < still_shrinking * std::exchange(last_scale, scale_) && robust > 2 * noise_;
    const bool hiding = shrinking && beside_worst > detail::hidden_outliers_ratio * robust;
    return (hiding ? std::min(detail::tight_cut, sigmas) : sigmas) * scale_;
  }

  /// Whether a fit without next_ would differ from this one by much less than the noise makes it err anyway.
  [[nodiscard]] bool negligible_change(const Model<Scalar>& model, const Step<Scalar>& step) {
    detail::subtract(step.support, still_out_, released_);
    double shift = 0;
    double energy = 0;
    for (const IndexList* changed : {&newly_out_, &released_}) {
      for (const Index i : *changed) {
        const auto residual = static_cast<double>(splitter_.values()[i] - step.low_rank[i]);
        energy += detail::square(residual);
        shift += detail::square(residual) * (1 / detail::square(static_cast<double>(unfitted_[i])) - 1);
      }
    }
    const double negligible = negligible_shift * detail::square(noise_);
    return shift < negligible * detail::real(model.rank()) && energy < negligible * detail::real(model.channels());
  }

  void judge(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step) {
    for (int round = 0;; ++round) {
      const Scalar peak = step.status == Status::undetermined ? 0 : splitter_.fit().peak();
      const Index suspect = judge_.inspect(frame, step, peak);
      const Index spare = model.channels() - detail::count(splitter_.excluded()) - model.rank();
      if (suspect < 0 || round == max_exclusions || spare < 2) break;
      step.support.insert(std::lower_bound(step.support.begin(), step.support.end(), suspect), suspect);
      splitter_.refit(model, step);
      splitter_.finish(model, frame, step);
    }
    judge_.decide(frame, step);
    const auto largest = static_cast<Scalar>(scale_) * largest_residual;
    for (const Index i : step.kept) {
      step.residual[i] = std::clamp((frame.values[i] - step.low_rank[i]) / model.scale[i], -largest, largest);
    }
  }

  void advance(const Model<Scalar>& model, const Step<Scalar>& step, bool learning) {
    corrupt_.follow();
    corrupt_.found() ? judge_.skip()
                     : judge_.follow(model, step, learning, step.noise < rounding_ && step.kept.empty());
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
  double rounding_ = 0;  // A frame with less noise than this is fitted exactly.
  double scale_ = 0;     // The frame's own, or the model's if that is more.
  detail::ChannelJudge<Scalar> judge_;
  detail::CorruptRows<Scalar> corrupt_;
  IndexList released_;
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
  detail::reserve_channels(model.channels(), still_out_, newly_out_, next_, released_);
  rounding_ = detail::exact_noise(model);
  judge_.prepare(model, splitter_.spread(), options_.sigmas);
  corrupt_.prepare(model.channels());
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::recover(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step) {
  const bool determined = splitter_.start(model, frame, step);
  step.kept.clear();
  next_.clear();
  scale_ = noise_;
  if (corrupt_.inspect(frame, splitter_.gross_majority(), judge_.habits())) {
    splitter_.reject(corrupt_.entries());
    splitter_.finish(model, frame, step);
    step.noise = 0;  // The row says nothing about the model.
    return;
  }
  if (determined) concentrate(model, step);
  splitter_.finish(model, frame, step);
  judge(model, frame, step);
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::remember(const Model<Scalar>& model, const Step<Scalar>& step) {
  splitter_.remember(next_);
  advance(model, step, true);
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::follow(const Model<Scalar>& model, const Step<Scalar>& step) {
  advance(model, step, false);
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::train(const Model<Scalar>& model, const History<Scalar>& training) {
  prepare(model);
  Step<Scalar> step;
  step.reserve(model.channels(), model.rank());
  const auto replay = [&] {
    for (Index t = 0; t < training.size(); ++t) {
      const std::uint8_t* const entries = training.entries(t).data();
      detail::select(
          model.channels(), [=](Index i) { return entries[i] == Entry::missing; }, step.missing);
      recover(model, {training.values(t), step.missing, true}, step);
      remember(model, step);
    }
  };
  replay();
  if (judge_.has_lone_spells()) replay();  // A spell seen twice counts as a state, so its readings are kept.
}

template <class Scalar>
void SelfScaledRecovery<Scalar>::anticipate(const Model<Scalar>& model, const MatrixView<Scalar>& frames) {
  splitter_.anticipate(model, frames);
}

}  // namespace reprocs
