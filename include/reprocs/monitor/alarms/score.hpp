#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/alarms/views.hpp>

namespace reprocs::detail {

/// What single channels do that a mean over all of them would hide, in sigmas.
struct Standouts {
  double jump = 0;   ///< The largest residual that has just passed its channel's bar.
  double swing = 0;  ///< The widest from row to row among the open faults. The shift averages it out.
};

/// Joins a row's three distances into a score that is about 1 on ordinary rows, and sets the threshold from how far
/// above 1 those rows' scores reach.
class Score {
 public:
  Score() = default;
  explicit Score(double sensitivity) : sensitivity_(sensitivity) {}

  /// Smoothed over the last few rows.
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] double threshold() const { return std::exp(margin() / sensitivity_); }
  /// The logarithm of the score over its threshold, had the last row's distances not been smoothed.
  [[nodiscard]] double excess() const { return own_excess() + lasting_; }
  /// The same with nothing of the earlier rows.
  [[nodiscard]] double own_excess() const { return log_latest_ - margin() / sensitivity_; }

  void read(const Distances& distances, const Standouts& standouts) {
    const Eigen::Array3d weights(level_weight, shift_weight, 1 - level_weight - shift_weight);
    // The mean of a few channels is noisy, so it is drawn toward the ordinary.
    const Eigen::Array3d ratios = 1 + distances.coverage.sqrt() * ((distances.sizes + quiet) / usual_ - 1);
    smoothed_ += smoothing * (ratios - smoothed_);
    Eigen::Array<double, 8, 1> both;  // One vector's logarithms cost what a scalar's does.
    both << smoothed_, ratios, 1, 1;
    both = both.log();
    logs_ = both.head<3>();
    double recent = (weights * logs_).sum();
    log_latest_ = (weights * both.segment<3>(3)).sum();
    if (standouts.swing > harmless_swing) {
      const double least = swing_power * std::log(standouts.swing / harmless_swing);
      recent = std::max(recent, least);
      log_latest_ = std::max(log_latest_, least);
    }
    lasting_ += lasting_smoothing * (std::min(recent, most_lasting) - lasting_);
    log_value_ = recent + lasting_;
    value_ = std::max(std::exp(log_value_), standouts.jump > 0 ? std::cbrt(standouts.jump / harmless_jump) : 0);
  }

  /// Learns from the row last read.
  void learn(double rate) {
    const Eigen::Array3d step = rate * logs_.max(-usual_clip).min(usual_clip);
    usual_ *= (2 + step) / (2 - step);  // Nearly its exponential.
    reach_squared_ += rate * (2 * square(std::clamp(log_value_, 0.0, reach_clip * margin())) - reach_squared_);
  }

  /// An incident has ended, and must not count toward the next.
  void forget_rise() { lasting_ = 0; }

  void start_over() {
    smoothed_.setOnes();
    lasting_ = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("usual", usual_);
    archive("reach_squared", reach_squared_);
    archive("smoothed", smoothed_);
    archive("lasting", lasting_);
  }

 private:
  // The score is a weighted geometric mean. The innovation has the rest of the weight.
  static constexpr double level_weight = 0.2;
  static constexpr double shift_weight = 0.2;
  static constexpr double quiet = 0.05;  // Added to each distance, so that a plant at rest does not set what is usual.
  static constexpr double smoothing = 0.3;

  // A slight rise that lasts counts for more than one that passes. Large rises are capped, or they would leave a trail.
  static constexpr double lasting_smoothing = 0.01;
  static constexpr double most_lasting = 1;

  // Each of the standouts sets a floor under the score, which is 1 at these sizes.
  static constexpr double harmless_jump = 5;
  static constexpr double harmless_swing = 3;
  static constexpr double swing_power = 0.7;

  // The threshold's logarithm is a fixed margin, for tails that the stream has yet to show, plus a multiple of the
  // reach.
  static constexpr double least_margin = 0.27;
  static constexpr double reaches = 1.9;
  static constexpr double usual_clip = 1.5;  // On a distance's logarithm, so that a spike teaches little.
  static constexpr double reach_clip = 1.5;  // In margins, likewise.

  [[nodiscard]] double margin() const { return least_margin + reaches * std::sqrt(reach_squared_); }

  double sensitivity_ = 1;
  Eigen::Array3d usual_ = Eigen::Array3d::Ones();  // The distances' geometric means.
  double reach_squared_ = 0.1;                     // The score's logarithm's variance, from its upper half.
  Eigen::Array3d smoothed_ = Eigen::Array3d::Ones();
  double lasting_ = 0;

  Eigen::Array3d logs_ = Eigen::Array3d::Zero();  // Of the last row, from here on.
  double log_value_ = 0;
  double log_latest_ = 0;
  double value_ = 1;
};

}  // namespace reprocs::detail
