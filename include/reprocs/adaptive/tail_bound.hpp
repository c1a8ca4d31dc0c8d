#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// For each channel, how far its ordinary errors reach: 5 standard deviations if they are Gaussian, and further if
/// their tail is heavy.
///
/// The bound is 5 √(Σe⁴ / 3Σe²), which is about 3 times a typical move however rare moves are. Outliers are not
/// counted, so it follows a continuous tail, but not errors that stand apart from it.
template <class Scalar>
class TailBound {
 public:
  using Array = Eigen::Array<Scalar, Eigen::Dynamic, 1>;
  static constexpr Scalar sigmas = 5;
  static constexpr Scalar prior_frames = 10;  // What the first bound is worth.

  TailBound() = default;
  explicit TailBound(const Array& bound)
      : bound_(bound),
        squares_(Array::Constant(bound.size(), prior_frames / (sigmas * sigmas))),
        fourths_(squares_ / (reach * reach)) {}

  [[nodiscard]] Index channels() const { return bound_.size(); }
  [[nodiscard]] const Array& bound() const { return bound_; }

  /// Counts each of these errors, which are in units of the bound, `weight` times.
  void add(const Array& errors, Scalar weight) {
    squares_ += weight * errors.square();
    fourths_ += weight * errors.square().square();
  }

  /// Counts one error, in the input's units, as no more than the bound.
  void add(Index i, Scalar error) {
    const Scalar size = std::min(std::abs(error) / bound_[i], Scalar{1});
    squares_[i] += size * size;
    fourths_[i] += size * size * size * size;
  }

  /// Counts in full an error that has proved to be ordinary.
  void admit(Index i, Scalar error) {
    move(i, std::max(std::abs(error), bound_[i]));
    add(i, error);
    move(i, bound_[i] * std::max(Scalar{1}, reach * std::sqrt(fourths_[i] / squares_[i])));
  }

  /// Brings the bounds up to date, within these limits, and keeps this share of the sums.
  template <class Least, class Most>
  void refresh(const Least& least, const Most& most, Scalar kept, Array& scratch) {
    const Array& next = scratch = (reach * (fourths_ / squares_).sqrt() * bound_).min(most).max(least);
    const auto shrinkage = (bound_ / next).min(largest_shrinkage).square();
    fourths_ = (reach * reach * fourths_ / squares_ * shrinkage).min(Scalar{1}).max(negligible);  // (measured / next)².
    squares_ = (squares_ * shrinkage.min(most_inertia) * kept).max(negligible);
    fourths_ *= squares_ / (reach * reach);
    bound_ = next;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("bound", bound_);
    archive("squares", squares_);
    archive("fourths", fourths_);
    archive.expect(squares_.size() == channels() && fourths_.size() == channels(), "the channels' bounds");
  }

 private:
  static constexpr Scalar reach = sigmas * std::numbers::inv_sqrt3_v<Scalar>;
  static constexpr Scalar negligible = Scalar{1e-12F};
  static constexpr Scalar largest_shrinkage = 1e9F;  // So that its square is finite.
  static constexpr Scalar most_inertia = 4;          // The factor by which the sums may grow when a bound is cut down.

  void move(Index i, Scalar bound) {
    const Scalar factor = bound_[i] / bound * (bound_[i] / bound);
    squares_[i] *= factor;
    fourths_[i] *= factor * factor;
    bound_[i] = bound;
  }

  Array bound_;
  Array squares_;  // In units of the bound.
  Array fourths_;
};

}  // namespace reprocs::detail
