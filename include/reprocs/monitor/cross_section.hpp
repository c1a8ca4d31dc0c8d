#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/channel_groups.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/gaussian.hpp>

namespace reprocs::detail {

/// Values further from the mean than this many standard deviations are clipped before they predict others.
inline constexpr double filling_clip = 6;

/// What the rest of a row says about each channel of a group.
struct RowEstimate {
  Values completed;    ///< The trusted values, and a first guess for the others.
  Values trusted;      ///< 1 where a value was observed and is no gross outlier, else 0.
  Values estimate;     ///< Made without the channel's own value, so its error is a held-out error.
  double seen = 0;     ///< The share that is trusted.
  double weight = 0;   ///< How much the row should count in the moments.
  bool exact = false;  ///< The tracker fits this row so well that `estimate` is its fit, and is final.
};

/// A regression through the origin, with forgetting.
struct Slope {
  double products = 0;
  double squares = 0;

  template <class X, class Y>
  void add(const X& x, const Y& y, double kept) {
    products = kept * products + (x * y).sum();
    squares = kept * squares + x.square().sum();
  }

  /// Held between 0 and 1.
  [[nodiscard]] double share() const { return squares > 0 ? std::clamp(products / squares, 0.0, 1.0) : 0; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("products", products);
    archive("squares", squares);
  }
};

/// The first stage of filling: estimates every channel from the others in its row. It blends a Gaussian's regressions
/// with the tracker's fit, in the proportion that has lately predicted observed values best.
class CrossSection {
 public:
  CrossSection() = default;
  explicit CrossSection(ChannelRange range)
      : range_(range),
        gaussian_(range.size, 0.1),
        error_(Values::Zero(range.size)),
        error_weight_(error_),
        last_misfit_(error_) {}

  [[nodiscard]] ChannelRange range() const { return range_; }
  [[nodiscard]] Gaussian& gaussian() { return gaussian_; }
  [[nodiscard]] const Gaussian& gaussian() const { return gaussian_; }
  /// The regressions' recent mean absolute error.
  [[nodiscard]] const Values& error() const { return error_; }

  /// `nearby` is the row next to this one in time.
  void estimate(const Evidence& row, const Values& nearby, RowEstimate& result) {
    screen(row, result);
    gaussian_.standardize(nearby, filling_clip, carried_);
    gaussian_.standardize(result.completed, filling_clip, standard_);
    carried_ *= persistence(result);
    standard_ = (standard_ - carried_) * result.trusted;
    gaussian_.complete(gaps_, standard_);
    standard_ += carried_;
    gaussian_.residuals(standard_, residuals_);
    gaussian_.share_residuals(gaps_, residuals_);
    result.completed = (result.trusted > 0).select(result.completed, gaussian_.mean() + gaussian_.spread() * standard_);
    result.estimate = gaussian_.mean() + gaussian_.spread() * (standard_ - residuals_);
    residuals_ *= gaussian_.spread() * result.trusted;
    measure(row, result);
    result.exact = false;
    if (row.optimism > 0) consult_tracker(row, nearby, result);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("range", range_);
    archive("gaussian", gaussian_);
    archive("error", error_);
    archive("error_weight", error_weight_);
    archive("last_misfit", last_misfit_);
    archive("persistence", persistence_);
    archive("tracker_share", tracker_share_);
    archive("misfit_persistence", misfit_persistence_);
    archive.expect(range_.size > 0 && gaussian_.channels() == range_.size && error_.size() == range_.size &&
                       error_weight_.size() == range_.size && last_misfit_.size() == range_.size,
                   "a group of channels");
  }

 private:
  static constexpr double forgetting = 1 - 1.0 / 256;

  /// On rough data a tracker flags much that is ordinary, so a flag counts only if it dwarfs the usual error.
  void screen(const Evidence& row, RowEstimate& result) {
    result.completed = row.values.segment(range_.first, range_.size);
    result.trusted.setOnes(range_.size);
    gaps_.clear();
    for (Index i = 0; i < range_.size; ++i) {
      const Index channel = range_.first + i;
      const bool gross = row.flagged(channel) && std::abs(row.values[channel] - row.fit[channel]) > 20 * error_[i];
      if (row.observed(channel) && !gross) continue;
      result.trusted[i] = 0;
      gaps_.push_back(i);
    }
    result.seen = result.trusted.mean();
  }

  /// The share of the nearby row that carries over. With one share for all channels, what is left of the row is as
  /// correlated as the row itself, so one Gaussian serves for both.
  double persistence(const RowEstimate& result) {
    persistence_.add(std::sqrt(result.seen) * result.trusted * carried_, std::sqrt(result.seen) * standard_, 0.999);
    return persistence_.share();
  }

  /// Updates the errors, and weighs the row as a Student's t model would.
  void measure(const Evidence& row, RowEstimate& result) {
    const double completeness = completeness_weight(result.trusted);
    error_weight_ = forgetting * error_weight_ + completeness * result.trusted * gaussian_.spread().sign();
    error_ += (residuals_.abs() - error_) * completeness * result.trusted / error_weight_.max(completeness);
    for (const Index i : gaps_) {  // A channel with many gross outliers has wider errors than was thought.
      if (row.observed(range_.first + i)) error_[i] *= 1 + 2 / std::max(error_weight_[i], 16.0);
    }
    inverse_error_ = (error_ > 0).select(result.trusted / error_, 0);
    const double roughness = (residuals_.abs() * inverse_error_).sum() / std::max(result.trusted.sum(), 1.0);
    result.weight = completeness * 2 / (1 + square(roughness));
  }

  void consult_tracker(const Evidence& row, const Values& nearby, RowEstimate& result) {
    const auto values = row.values.segment(range_.first, range_.size);
    const auto fit = row.fit.segment(range_.first, range_.size);
    const auto inlier = row.entries.segment(range_.first, range_.size).array() == Entry::inlier;
    opinion_ = inlier.select(values - row.optimism * (values - fit), fit);
    const auto total_error = [&](const Values& guess) {
      return inlier.select((values - guess).abs() * inverse_error_, 0).sum();
    };
    result.exact = 10 * total_error(opinion_) < std::min(total_error(result.estimate), total_error(nearby));
    if (result.exact || (gaussian_.spread() == 0).all()) {
      result.estimate = opinion_;
      return;
    }
    const auto relative = [this](const auto& errors) { return (errors * inverse_error_).max(-10).min(10); };
    opinion_ -= result.estimate;
    result.estimate += tracker_share() * opinion_;
    tracker_share_.add(relative(opinion_), relative(residuals_), forgetting);
    misfit_ = inlier.select(relative(values - fit), 0);
    misfit_persistence_.add(last_misfit_, misfit_, forgetting);
    last_misfit_.swap(misfit_);
  }

  /// The fit has seen the values that it is judged on, and on rough data that flatters it far more than `optimism`
  /// allows. So it counts only if it is the better of the two, and if what it leaves over looks like white noise.
  [[nodiscard]] double tracker_share() const {
    const double lead = std::clamp((tracker_share_.share() - 0.5) / 0.2, 0.0, 1.0);
    const double whiteness = std::clamp((0.2 - misfit_persistence_.share()) / 0.1, 0.0, 1.0);
    return tracker_share_.share() * lead * whiteness;
  }

  ChannelRange range_;
  Gaussian gaussian_;
  Values error_;
  Values error_weight_;
  Values last_misfit_;  // The tracker's residuals.
  Slope persistence_;
  Slope tracker_share_;
  Slope misfit_persistence_;

  IndexList gaps_;  // Scratch, from here on.
  Values carried_;

  Values standard_;
  Values residuals_;
  Values inverse_error_;
  Values opinion_;
  Values misfit_;
};

}  // namespace reprocs::detail
