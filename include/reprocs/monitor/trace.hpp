#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// What a channel was doing when it was last seen: its latest value, a short average and a long one.
struct Trace {
  Eigen::Array3d values = Eigen::Array3d::Zero();
  Eigen::Array3d residuals = Eigen::Array3d::Zero();  ///< The same of value - cross-section estimate.
  double samples = 0;
  double row = 0;  ///< Where it was last seen.

  Index run = 0;  ///< Gross outliers in a row, signed by their side.

  static Eigen::Array3d rates() { return {1, 0.25, 0.03}; }

  /// Whether a value should be observed. A gross outlier is a spike, unless it is the fourth in a row on one side. A
  /// value `deviation` from the mean, where that is thousands of `spread`, can only be a logger's fill value.
  bool admits(double residual, bool gross, double deviation, double spread) {
    const Index side = residual > 0 ? 1 : -1;
    run = !gross ? 0 : run * side > 0 ? run + side : side;
    return (!gross || std::abs(run) >= 4) && std::abs(deviation) <= 1e3 * spread;
  }

  void observe(double value, double estimate, Index at_row) {
    const Eigen::Array3d rate = rates().max(1 / ++samples);
    values += rate * (value - values);
    residuals += rate * (value - estimate - residuals);
    row = real(at_row);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("values", values);
    archive("residuals", residuals);
    archive("samples", samples);
    archive("row", row);
    archive("run", run);
  }
};

/// Interpolates the traces on either side of a row. The result lies as far back as a lone trace would to say as much.
inline Trace between(const Trace& before, const Trace& after, Index row) {
  if (after.samples == 0) return before;
  if (before.samples == 0) return after;
  const double back = real(row) - before.row;
  const double ahead = after.row - real(row);
  const Eigen::Array3d lags = Trace::rates().inverse() - 1;
  const Eigen::Array3d share = (back + lags) / (back + ahead + 2 * lags);
  return {before.values + share * (after.values - before.values),
          before.residuals + share * (after.residuals - before.residuals), before.samples + after.samples,
          real(row) - 2 * back * ahead / (back + ahead)};
}

}  // namespace reprocs::detail
