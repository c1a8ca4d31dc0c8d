#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>

#include <reprocs/adaptive/residual_probe.hpp>
#include <reprocs/core/policies.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs {
namespace detail {

/// A cumulative sum that finds a lasting rise in a ratio that should be near 1, and dates its start.
///
/// It learns how much the ratio wanders at rest, so a rough stream must rise further than a clean one.
class RiseTest {
 public:
  struct Rule {
    double least_rise;  ///< As the logarithm of a ratio.
    double evidence;    ///< How many clearly risen samples it takes.
    double memory;      ///< Of the baseline, in samples.

    /// A ratio that can `wander` must rise further, and faster than its baseline follows.
    [[nodiscard]] Rule allowing(double wander) const {
      constexpr double quickest = 20;  // The memory shrinks by this factor at most.
      return {least_rise + std::log(wander), evidence, memory / std::min(square(square(wander)), quickest)};
    }
  };

  std::optional<Change> observe(double ratio, FrameIndex frame, const Rule& rule) {
    const double margin = std::max(rule.least_rise, 3 * std::sqrt(variance_));
    const double deviation = (ratio > 1 ? std::log(std::min(ratio, 1e300)) : 0) - mean_;
    // Bounded, so that neither the sum nor the baseline is carried away by a few wild samples.
    const double bounded = std::clamp(deviation, -2 * margin, 2 * margin);
    samples_ = std::min(samples_ + 1, rule.memory);
    const double weight = 1 / std::max(samples_, rule.memory / 2);
    mean_ += weight * bounded;
    variance_ += weight * (square(std::min(std::abs(bounded), margin)) - variance_);

    if (sum_ == 0) began_ = frame;
    sum_ = std::max(0.0, sum_ + std::max(bounded / margin - 1, -1.0));
    if (sum_ < rule.evidence) return std::nullopt;
    return Change{began_};
  }

  void restart() { sum_ = 0; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("mean", mean_);
    archive("variance", variance_);
    archive("samples", samples_);
    archive("sum", sum_);
    archive("began", began_);
  }

 private:
  double mean_ = 0;
  double variance_ = 0;
  double samples_ = 0;
  double sum_ = 0;
  FrameIndex began_ = 0;
};

}  // namespace detail

/// The adaptive tracker's detector. A change inflates the frames' own residual scale, and keeps it inflated. One that
/// is too weak for that still gathers its energy in a few directions.
template <class ScalarType>
class ResidualScale {
 public:
  using Scalar = ScalarType;

  std::optional<Change> inspect(const Model<Scalar>& model, const Window<Scalar>& window);

  static std::string kind() { return "residual-scale"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("inflation", inflation_);
    archive("energy", energy_);
    archive("probe", probe_);
    archive("loudest", loudest_);
  }

 private:
  static constexpr double heaviest_energy = 1.2;  // Of all the residuals, over the inliers'.
  static constexpr detail::RiseTest::Rule inflation_rule{
      .least_rise = 0.262, .evidence = 12, .memory = 500};  // ln 1.3.
  static constexpr detail::RiseTest::Rule energy_rule{.least_rise = std::numbers::ln2, .evidence = 2, .memory = 40};

  /// By what factor the model's noise has lately been higher. Noise that comes back, as day follows night, is no
  /// change.
  double fall_from_loudest(const Model<Scalar>& model, Index frames) {
    constexpr Index sample = 256;
    constexpr double memory = 20'000;
    constexpr double deepest = 30;
    const Index stride = (model.channels() + sample - 1) / sample;
    Eigen::Array<Scalar, Eigen::Dynamic, 1, Eigen::ColMajor, sample> scales(model.channels() / stride);
    for (Index k = 0; k < scales.size(); ++k) scales[k] = model.scale[k * stride];
    const auto level = static_cast<double>(scales.log().mean());
    loudest_ = std::clamp(loudest_.value_or(level) - detail::real(frames) / memory, level, level + std::log(deepest));
    return std::exp(*loudest_ - level);
  }

  std::optional<double> loudest_;  // The logarithm of the channels' typical scale.
  detail::RiseTest inflation_;
  detail::RiseTest energy_;
  detail::ResidualProbe<Scalar> probe_;
};

template <class Scalar>
std::optional<Change> ResidualScale<Scalar>::inspect(const Model<Scalar>& model, const Window<Scalar>& window) {
  const detail::RiseTest::Rule rule = inflation_rule.allowing(detail::wander(model.noise_correlation));
  const double slack = fall_from_loudest(model, window.size());
  const double noise = slack * detail::working_noise(model);
  std::optional<Change> change;
  for (Index t = 0; t < window.size() && !change; ++t) {
    const FrameRecord& record = window.record(t);
    // A frame that is undetermined though most of it is there is the model's fault.
    const bool telling =
        record.inliers > model.rank() || (model.rank() > 0 && 4 * record.observed > 3 * model.channels());
    if (telling) change = inflation_.observe(record.noise / noise, record.frame, rule);
  }
  // Noise that lasts, or that has readings far out in its tail, gathers in a few directions by itself.
  const auto plain = [&] {
    return model.noise_correlation < detail::white_correlation &&
           static_cast<double>(window.residuals().squaredNorm()) < heaviest_energy * detail::residual_energy(window);
  };
  if (!change && !detail::fits_exactly(model, window) && plain()) {
    const double variance =
        static_cast<double>(probe_.observe(window.residuals()).squaredNorm()) / detail::real(window.size());
    // The basis's own error gathers in a few directions too.
    const double expected = std::max(detail::square(slack) * model.residual_peak, detail::square(noise));
    change = energy_.observe(probe_.spread_out() ? variance / expected : 1, window.first_frame(), energy_rule);
  }
  if (change) {
    inflation_.restart();
    energy_.restart();
    probe_.reset();
    loudest_.reset();
  }
  return change;
}

}  // namespace reprocs
