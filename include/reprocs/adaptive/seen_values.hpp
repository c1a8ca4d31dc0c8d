#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// The range of each channel's readings, and the smallest step between them.
template <class Scalar>
class SeenValues {
 public:
  using Array = Eigen::Array<Scalar, Eigen::Dynamic, 1>;

  /// Values are clipped to this, so that they can be subtracted and scaled.
  static constexpr Scalar largest = std::numeric_limits<Scalar>::max() / 1024;

  SeenValues() = default;
  SeenValues(const Array& centre, const Array& reach)
      : lowest_(centre - reach),
        highest_(centre + reach),
        last_(Array::Constant(centre.size(), unknown)),
        least_step_(Array::Constant(centre.size(), largest)) {}

  [[nodiscard]] Index channels() const { return last_.size(); }
  [[nodiscard]] Scalar range(Index i) const { return highest_[i] - lowest_[i]; }
  [[nodiscard]] Scalar nearest(Index i, Scalar value) const {
    return std::min(std::max(value, lowest_[i]), highest_[i]);
  }
  [[nodiscard]] Scalar beyond(Index i, Scalar value) const { return std::abs(value - nearest(i, value)); }

  /// 0 for a channel that has never moved, and next to 0 for one that is not rounded.
  [[nodiscard]] auto steps() const { return (least_step_ < largest).select(least_step_, 0); }
  [[nodiscard]] Scalar step(Index i) const { return least_step_[i] < largest ? least_step_[i] : 0; }

  /// Whether a value lies a whole number of steps from the readings.
  [[nodiscard]] bool on_grid(Index i, Scalar value) const {
    return step(i) > 0 && std::abs(std::remainder(value - last_[i], step(i))) < step(i) / 100;
  }

  void add(Index i, Scalar value) {
    lowest_[i] = std::min(lowest_[i], std::max(value, -largest));
    highest_[i] = std::max(highest_[i], std::min(value, largest));
    if (value != last_[i]) least_step_[i] = std::min(least_step_[i], std::abs(value - last_[i]));
    last_[i] = value;
  }

  /// The same for a whole frame. It overwrites `values`, of which those in `unread` are no readings.
  void add(Array& values, const IndexList& unread) {
    values = values.max(-largest).min(largest);
    for (const Index i : unread) values[i] = lowest_[i];
    lowest_ = lowest_.min(values);
    highest_ = highest_.max(values);
    for (const Index i : unread) values[i] = last_[i];
    Scalar* __restrict const least = least_step_.data();
    in_runs(channels(), [least, now = values.data(), last = last_.data()](Index i) {
      const Scalar step = std::abs(now[i] - last[i]);
      least[i] = step > 0 && step < least[i] ? step : Scalar{least[i]};
    });
    last_ = values;
  }

  /// Draws each range in by this share.
  void forget(Scalar share) {
    highest_ -= (highest_ - lowest_) * (share / 2);
    lowest_ += (highest_ - lowest_) * (share / 2);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("lowest", lowest_);
    archive("highest", highest_);
    archive("last", last_);
    archive("least_step", least_step_);
    archive.expect(lowest_.size() == channels() && highest_.size() == channels() && least_step_.size() == channels(),
                   "the channels' ranges");
  }

 private:
  static constexpr Scalar unknown = 4 * largest;  // Further than `largest` from any value.

  Array lowest_;
  Array highest_;
  Array last_;
  Array least_step_;
};

}  // namespace reprocs::detail
