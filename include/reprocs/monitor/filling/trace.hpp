#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// What is known about an entry without reading it.
struct Clues {
  double estimate = 0;         ///< From the rest of its row.
  double second_estimate = 0;  ///< The same for the rows next to it or, in a wide table, the tracker's fit.
  double mean = 0;
  double season = 0;           ///< As a deviation from the mean.
  double season_residual = 0;  ///< The part of the season that the other channels' seasons do not predict.
  Eigen::Array2d usual = Eigen::Array2d::Zero();  ///< UsualErrors::means.

  /// What a trace follows, were the entry to read `value`.
  [[nodiscard]] Eigen::Array4d signals(double value) const {
    return {value, value - estimate, season_residual, season};
  }
};

/// What a channel was doing when it was last read.
struct Trace {
  using Averages = Eigen::Array<double, 4, 3, Eigen::ColMajor>;

  /// One row per signal. The columns hold its last value, and its averages over about 4 and 30 readings.
  Averages averages = Averages::Zero();
  double slope = 0;  ///< Of the value, per row toward the gap, between the last two readings.
  double readings = 0;
  double row = 0;  ///< Of the last reading.

  static Eigen::Array3d rates() { return {1, 0.25, 0.03}; }

  [[nodiscard]] bool empty() const { return readings == 0; }
  [[nodiscard]] double last() const { return averages(0, 0); }

  void observe(const Eigen::Array4d& signals, Index at_row) {
    const double elapsed = std::abs(real(at_row) - row);
    slope = empty() ? 0 : signals[0] - last();
    if (elapsed > 1) slope /= elapsed;
    Eigen::Array3d rate = rates();
    if (++readings * rate[2] < 1) rate = rate.max(1 / readings);
    averages.col(0) = signals;
    for (Index k = 1; k < 3; ++k) averages.col(k) += rate[k] * (signals - averages.col(k));
    row = real(at_row);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("averages", averages);
    archive("slope", slope);
    archive("readings", readings);
    archive("row", row);
  }
};

/// Interpolates the traces on either side of a row. The result is dated 2ab / (a + b) rows back, from readings a and b
/// rows away: the variance of a random walk pinned at both ends is in proportion to that.
inline Trace between(const Trace& before, const Trace& after, Index row) {
  if (after.empty()) return before;
  if (before.empty()) return after;
  const double back = real(row) - before.row;
  const double ahead = after.row - real(row);
  const Eigen::Array3d lags = Trace::rates().inverse() - 1;
  const Eigen::Array3d shares = (back + lags) / (back + ahead + 2 * lags);
  // What the two slopes add to a straight line, in a cubic through both ends, per row of the result's age.
  const double slope = (before.slope * ahead + after.slope * back) / (2 * (back + ahead));
  return {before.averages + (after.averages - before.averages).rowwise() * shares.transpose(), slope,
          before.readings + after.readings, real(row) - 2 * back * ahead / (back + ahead)};
}

/// A channel's recent mean absolute errors: of its estimate from the rest of the row, and of its last value.
struct UsualErrors {
  Eigen::Array2d means = Eigen::Array2d::Zero();
  double readings = 0;

  void observe(double residual, double move) {
    constexpr double memory = 256;
    constexpr double farthest = 30;  // In means. One wild reading must not outlast the memory.
    const Eigen::Array2d sizes = Eigen::Array2d(residual, move).abs();
    const double rate = ++readings < memory ? 1 / readings : 1 / memory;
    means += rate * ((means > 0).select(sizes.min(farthest * means), sizes) - means);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("means", means);
    archive("readings", readings);
  }
};

}  // namespace reprocs::detail
