#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/model/level_model.hpp>

namespace reprocs::detail {

/// What each channel usually does from row to row, in standard deviations.
struct Dynamics {
  Values shift_variance;
  Values innovation_variance;
  Values lag_product;  ///< The mean of a value times the one before.
  Values lag_square;

  [[nodiscard]] bool has_size(Index channels) const {
    return shift_variance.size() == channels && innovation_variance.size() == channels &&
           lag_product.size() == channels && lag_square.size() == channels;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("shift_variance", shift_variance);
    archive("innovation_variance", innovation_variance);
    archive("lag_product", lag_product);
    archive("lag_square", lag_square);
  }
};

/// How far a row is from the ordinary in three ways, each averaged over the channels that it can judge:
/// - the level: the row is far from the mean, above all in a direction in which rows seldom vary;
/// - the shift: a channel has stayed to one side of what the others predict, if only by a little;
/// - the innovation: a channel has moved more since the last row than it usually does.
struct Distances {
  Eigen::Array3d sizes;
  Eigen::Array3d coverage;  ///< The share of the channels that each stands on.
};

/// Takes the three views of each row, and learns the scales of the last two.
class Views {
 public:
  Views() = default;
  explicit Views(Index channels)
      : dynamics_{Values::Ones(channels), Values::Ones(channels), Values::Zero(channels), Values::Zero(channels)},
        learned_(dynamics_) {
    start_over();
    derive();
  }

  [[nodiscard]] Index channels() const { return dynamics_.shift_variance.size(); }
  /// Of the row last read, in standard deviations and in their own; 0 at gaps.
  [[nodiscard]] double innovation(Index i) const { return innovation_sigmas_[i] / inverse_innovation_scale_[i]; }
  [[nodiscard]] const Values& innovation_sigmas() const { return innovation_sigmas_; }
  [[nodiscard]] const Values& shift_sigmas() const { return shift_sigmas_; }

  /// Some channel must be judged.
  Distances read(const Evidence& raw, const StandardRow& row, const LevelModel& level) {
    read_shift(row);
    read_innovation(raw, row, level);
    const double judged = real(channels() - count(row.gaps));
    const double pairs = paired_.sum();
    level_ = std::sqrt(row.distance / judged);
    const double shift = std::sqrt(shift_sigmas_.square().sum() / judged);
    // Absolute values, as the few channels that burst would swamp a sum of squares.
    const double innovation = innovation_sigmas_.abs().sum() / std::max(pairs, 1.0);
    return {{level_, shift, innovation}, Eigen::Array3d(judged, judged, pairs) / real(channels())};
  }

  /// Learns from the row last read. The variances are hardly clipped, so a channel that bursts comes to count for less.
  void learn(const StandardRow& row, double rate) {
    // One wild reading bends every channel's residual, so such a row counts for little.
    const double shift_rate = rate * square(wild_level / std::max(level_, wild_level));
    in_parts(channels(), [&](const auto& part) {
      const auto follow = [&](Values& mean, const auto& sample) {
        part(mean) += rate * part(paired_) * (sample - part(mean));
      };
      const auto lagged = part(lagged_).min(clip).max(-clip).eval();
      part(learned_.shift_variance) +=
          shift_rate * part(row.judged) * (part(shift_).square() - part(learned_.shift_variance));
      follow(learned_.innovation_variance,
             (part(row.values) - part(slope_) * part(lagged_)).square().min(square(clip)));
      follow(learned_.lag_product, lagged * part(row.values).min(clip).max(-clip));
      follow(learned_.lag_square, lagged.square());
    });
  }

  /// Judges by what has been learned from now on.
  void adopt() {
    dynamics_ = learned_;
    derive();
  }

  /// What recurs becomes ordinary in a few steps, while one incident, however wild, cannot blind a channel.
  void limit_growth() {
    learned_.shift_variance =
        learned_.shift_variance.min(most_growth * (dynamics_.shift_variance + least_shift_variance));
    learned_.innovation_variance =
        learned_.innovation_variance.min(most_growth * (dynamics_.innovation_variance + least_innovation_variance));
  }

  void unlearn() { learned_ = dynamics_; }

  void start_over() {
    shift_.setZero(channels());
    last_raw_.setZero(channels());
    last_judged_.setZero(channels());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("dynamics", dynamics_);
    archive("learned", learned_);
    archive("shift", shift_);
    archive("last_raw", last_raw_);
    archive("last_judged", last_judged_);
    const Index size = channels();
    archive.expect(dynamics_.has_size(size) && learned_.has_size(size) && shift_.size() == size &&
                       last_raw_.size() == size && last_judged_.size() == size,
                   "the channels' dynamics");
    if constexpr (Archive::loading) derive();
  }

 private:
  static constexpr double shift_smoothing = 0.1;
  /// How many of its own deviations a shift may exceed the present residual by.
  static constexpr double shift_slack = 6;
  /// Floors, so that a channel that has hardly moved does not drown the rest when it does.
  static constexpr double least_shift_variance = 1e-5;
  static constexpr double least_innovation_variance = 1e-3;
  static constexpr double clip = 100;  // In standard deviations.
  static constexpr double wild_level = 20;
  static constexpr double most_growth = 10;

  void derive() {
    for (Values* scratch : {&shift_sigmas_, &paired_, &innovation_sigmas_}) scratch->resize(channels());
    shift_scale_ = (dynamics_.shift_variance + least_shift_variance).sqrt();
    inverse_shift_scale_ = shift_scale_.inverse();
    inverse_innovation_scale_ = (dynamics_.innovation_variance + least_innovation_variance).sqrt().inverse();
    // A channel that has never varied is expected to stay where it is.
    slope_ = (dynamics_.lag_product + least_innovation_variance) / (dynamics_.lag_square + least_innovation_variance);
  }

  void read_shift(const StandardRow& row) {
    in_parts(channels(), [&](const auto& part) {
      // Unbounded, the average would go on showing a spike or a fault long after it had gone.
      const auto bound = (part(row.residuals).abs() + shift_slack * part(shift_scale_)).eval();
      part(shift_) = (part(shift_) + shift_smoothing * (part(row.residuals) - part(shift_))).min(bound).max(-bound);
      part(shift_sigmas_) = part(row.judged) * part(shift_) * part(inverse_shift_scale_);
    });
  }

  /// Each channel is regressed on its own last value.
  void read_innovation(const Evidence& raw, const StandardRow& row, const LevelModel& level) {
    level.standardize(last_raw_, lagged_);
    in_parts(channels(), [&](const auto& part) {
      part(paired_) = part(row.judged) * part(last_judged_);
      part(innovation_sigmas_) =
          part(paired_) * (part(row.values) - part(slope_) * part(lagged_)) * part(inverse_innovation_scale_);
      part(last_raw_) = part(raw.values);
      part(last_judged_) = part(row.judged);
    });
    if (raw.corrupt()) last_judged_.setZero();
  }

  Dynamics dynamics_;
  Dynamics learned_;  // Since they were last adopted.
  Values shift_;
  Values last_raw_;
  Values last_judged_;

  Values shift_scale_;  // These four follow from `dynamics_`.
  Values inverse_shift_scale_;
  Values inverse_innovation_scale_;
  Values slope_;

  double level_ = 0;  // Scratch, from here on.
  Values shift_sigmas_;
  Values paired_;  // 1 where this row and the last are both judged.
  Values lagged_;
  Values innovation_sigmas_;
};

}  // namespace reprocs::detail
