#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs {

/// How ω is chosen when it is not given.
enum class ThresholdRule : std::uint8_t {
  smallest_outlier,  ///< x_min / 2, with x_min from the training frames and the stream (NORST).
  noise_bound,       ///< 7 ξ_t (ReProCS).
  intensity,         ///< q times the root mean square of the frame (ReProCS, for video).
};

struct L1Options {
  std::optional<double> threshold{};    ///< ω. `no_outliers` tracks through gaps alone.
  std::optional<double> noise_bound{};  ///< ξ. By default ‖Ψ ℓ̂_{t-1}‖, with a floor.
  ThresholdRule rule = ThresholdRule::smallest_outlier;
  double intensity = 1;  ///< q: 1 for outliers as large as the signal, 0.25 for fainter ones.

  static constexpr double no_outliers = std::numeric_limits<double>::max();

  void validate() const {
    detail::require_positive("threshold", threshold);
    detail::require_positive("noise_bound", noise_bound);
    detail::require_positive("intensity", intensity);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("threshold", threshold);
    archive("noise_bound", noise_bound);
    archive("rule", rule);
    archive("intensity", intensity);
    validate();
  }
};

namespace detail {

struct Thresholds {
  double noise_bound = 0;  ///< ξ_t.
  double threshold = 0;    ///< ω_t.
};

/// The papers' rules for ξ_t and ω_t, floored at the measured noise.
template <class Scalar>
class ThresholdRules {
 public:
  [[nodiscard]] Thresholds choose(const L1Options& options, const Model<Scalar>& model,
                                  const VectorView<Scalar>& values, const Step<Scalar>& first_fit,
                                  Index observed) const {
    const double root = std::sqrt(real(observed));
    const double signal =
        model.measured() ? std::sqrt(model.variances.sum()) : static_cast<double>(first_fit.coefficients.norm());
    const double noise = std::max(model.noise, rounding_noise<Scalar> * signal / root);
    // With nothing measured yet, the frame's own residual stands in for the last one's.
    const bool blind = recent_noise_ < 0 && !model.measured();
    const double recent = blind ? robust_scale<Scalar>(first_fit.residual, values.size() - observed) : recent_noise_;
    const double smallest = smallest_outlier(model, signal);

    // On clean data ‖Ψ ℓ̂‖ falls to rounding error, and without a floor the next change would flag every entry.
    const double floor =
        options.rule == ThresholdRule::smallest_outlier ? smallest / 15 : std::sqrt(model.weakest_variance) / 4;
    Thresholds chosen;
    chosen.noise_bound = std::max(options.noise_bound.value_or(std::max(1.2 * recent * root, floor)), noise * root);
    if (options.threshold) {
      chosen.threshold = std::max(*options.threshold, 3 * noise);
      return chosen;
    }
    double ruled = smallest / 2;
    if (options.rule == ThresholdRule::intensity) ruled = options.intensity * static_cast<double>(values.norm()) / root;
    // Uncapped, one missed outlier would raise ξ, and with it ω, until every outlier was missed.
    if (options.rule == ThresholdRule::noise_bound)
      ruled = std::min(7 * chosen.noise_bound, std::max(ruled, 7 * floor));
    chosen.threshold = std::max(ruled, 5 * std::max(noise, recent));
    return chosen;
  }

  /// `stuck` channels are in the support whatever their size, so they say nothing of x_min.
  void remember(const Model<Scalar>& model, const Step<Scalar>& step, const IndexList& stuck) {
    if (step.status == Status::undetermined) return;
    // Missed outliers must not count as noise, or they would raise ξ and stay missed.
    const bool negligible = square(step.noise) * real(model.channels()) < 1e-4 * model.weakest_variance;
    const double noise =
        negligible ? step.noise : robust_scale<Scalar>(step.residual, count(step.support) + count(step.missing));
    recent_noise_ = std::max(noise, 0.75 * recent_noise_ + 0.25 * noise);
    if (step.support.size() <= stuck.size()) return;
    Scalar least = std::numeric_limits<Scalar>::max();
    for (const Index i : step.support) {
      const Scalar size = std::abs(step.sparse[i]) / model.scale[i];
      if (size < least && !std::binary_search(stuck.begin(), stuck.end(), i)) least = size;
    }
    // It rises slowly, so that a few large outliers do not hide the small ones that follow.
    const double before = seen_outlier_ > 0 ? seen_outlier_ : model.smallest_outlier;
    seen_outlier_ = before > 0 ? std::min(static_cast<double>(least), 1.01 * before) : static_cast<double>(least);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("recent_noise", recent_noise_);
    archive("seen_outlier", seen_outlier_);
  }

 private:
  /// x_min. A fit errs by a small part of a typical entry even after a change, so anything as large as a few of those
  /// is an outlier, whatever has been seen so far.
  [[nodiscard]] double smallest_outlier(const Model<Scalar>& model, double signal) const {
    const double strongest = model.rank() > 1 ? model.strongest_variance() : 0;  // It is often just the mean.
    const double typical = std::sqrt(std::max(square(signal) - strongest, 0.0) / real(model.channels()));
    const double seen = seen_outlier_ > 0 ? seen_outlier_ : model.smallest_outlier;
    // Whatever is just above ω would lower ω again, so the stream alone may not take it far down.
    const double trained = model.smallest_outlier > 0 ? std::min(model.smallest_outlier, typical) : typical;
    const double least = std::max(trained, std::sqrt(model.weakest_variance / real(model.channels())));
    return std::max(std::min(seen, 8 * typical), least);
  }

  double recent_noise_ = -1;
  double seen_outlier_ = 0;
};

}  // namespace detail
}  // namespace reprocs
