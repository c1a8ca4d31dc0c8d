#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>

#include "truncated_svd.hpp"

namespace reprocs::baselines {

struct RpcaGdOptions {
  Index rank = 1;
  /// Bounds on the share of outliers in any one row and column. The paper has one α for both.
  double row_fraction = 0.1;
  double column_fraction = 0.1;
  double step = 0.75;       ///< η, times the largest singular value.
  double tolerance = 1e-7;  ///< On ‖M − L − S‖ / ‖M‖.
};

/// RPCA-GD (Yi, Park, Chen and Caramanis, 2016): gradient descent on L = UVᵀ, with the entries that are among the
/// largest of both their row and their column taken as outliers. The projection onto incoherent factors is left out:
/// it needs the true incoherence, and is idle near the solution.
class RpcaGd {
 public:
  RpcaGd(const MatrixView<double>& frames, const RpcaGdOptions& options)
      : options_(options), frames_(frames), residual_(frames) {
    drop_outliers();
    const TruncatedSvd svd = truncated_svd(residual_, options.rank);
    const Vector<double> roots = svd.values.cwiseSqrt();
    left_ = svd.left * roots.asDiagonal();
    right_ = detail::Small::inner(residual_, svd.left * roots.cwiseInverse().asDiagonal());
    rate_ = options.step / svd.values[0];
  }

  /// One iteration. Returns whether another is needed.
  bool iterate() {
    using detail::Small;
    residual_ = frames_;
    Small::add_product(left_, right_.transpose(), -1, residual_);
    drop_outliers();
    const Matrix<double> imbalance = Small::inner(left_, left_) - Small::inner(right_, right_);
    const Matrix<double> left_descent = Small::product(residual_, right_) - Small::product(left_, imbalance) / 4;
    right_ += rate_ * (Small::inner(residual_, left_) + Small::product(right_, imbalance) / 4);
    left_ += rate_ * left_descent;
    return residual_.norm() > options_.tolerance * frames_.norm();
  }

  [[nodiscard]] Matrix<double> low_rank() const { return detail::Small::outer(left_, right_); }

 private:
  /// For each column, the magnitude that only `fraction` of its entries exceed. It reorders the columns' entries.
  static Vector<double> cuts(Matrix<double>& magnitudes, double fraction) {
    const Index size = magnitudes.rows();
    const Index above = std::min(size - 1, static_cast<Index>(std::ceil(fraction * detail::real(size))));
    for (auto column : magnitudes.colwise()) {
      std::nth_element(column.data(), column.data() + above, column.data() + size, std::greater<>());
    }
    return magnitudes.row(above).transpose();
  }

  void drop_outliers() {
    magnitudes_ = residual_.transpose().cwiseAbs();
    const Vector<double> row_cuts = cuts(magnitudes_, options_.row_fraction);
    magnitudes_ = residual_.cwiseAbs();
    const Vector<double> column_cuts = cuts(magnitudes_, options_.column_fraction);
    for (Index t = 0; t < residual_.cols(); ++t) {
      auto column = residual_.col(t).array();
      column = (column.abs() > row_cuts.array().max(column_cuts[t])).select(0, column);
    }
  }

  RpcaGdOptions options_;
  double rate_ = 0;
  Matrix<double> frames_, residual_, magnitudes_, left_, right_;
};

}  // namespace reprocs::baselines
