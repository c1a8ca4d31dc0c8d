#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <Eigen/Eigenvalues>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>

#include "clipped.hpp"
#include "truncated_svd.hpp"

namespace reprocs::baselines {

/// Lowers every singular value by `threshold`, to no less than 0. It decomposes the Gram matrix of the shorter side,
/// which is several times faster than an SVD and exact for thresholds above 1e-7 of the largest singular value.
inline Matrix<double> shrink_singular_values(const Matrix<double>& matrix, double threshold) {
  if (matrix.rows() < matrix.cols()) return shrink_singular_values(matrix.transpose(), threshold).transpose();
  Matrix<double> gram = Matrix<double>::Zero(matrix.cols(), matrix.cols());
  gram.triangularView<Eigen::Lower>() = matrix.transpose() * matrix;
  const Eigen::SelfAdjointEigenSolver<Matrix<double>> eigen(gram);
  const Index kept = (eigen.eigenvalues().array() > threshold * threshold).count();
  const Vector<double> gains = 1 - threshold * eigen.eigenvalues().tail(kept).array().rsqrt();
  const Matrix<double> right = eigen.eigenvectors().rightCols(kept);
  return detail::Small::outer(detail::Small::product(matrix, right), right * gains.asDiagonal());
}

struct PcpOptions {
  std::optional<double> lambda = {};  ///< The weight of the ℓ1 norm. The papers' is 1/√(the longer side).
  double growth = 1.5;                ///< ρ: the factor by which the penalty grows in each iteration.
  double tolerance = 1e-7;            ///< On ‖M − L − S‖ / ‖M‖.
};

/// Principal component pursuit (Candès, Li, Ma and Wright, 2011), min ‖L‖_* + λ‖S‖₁ subject to L + S = M, by the
/// inexact augmented Lagrangian method.
///
/// Given a `known` orthonormal basis G it is modified PCP (Zhan and Vaswani, 2015): the part of L in G's span is free.
class Pcp {
 public:
  explicit Pcp(const MatrixView<double>& frames, const PcpOptions& options = {})
      : Pcp(frames, Matrix<double>(frames.rows(), 0), options) {}

  Pcp(const MatrixView<double>& frames, Matrix<double> known, const PcpOptions& options = {})
      : options_(options),
        lambda_(options.lambda.value_or(1 / std::sqrt(detail::real(std::max(frames.rows(), frames.cols()))))),
        frames_(frames),
        known_(std::move(known)),
        low_rank_(Matrix<double>::Zero(frames.rows(), frames.cols())),
        dual_(low_rank_) {
    // With L = 0 at the start, the ℓ1 step would take the part that is known to be free for outliers.
    detail::Small::add_product(known_, detail::Small::inner(known_, frames_), 1, low_rank_);
    threshold_ = truncated_svd(frames_ - low_rank_, 1).values[0] / 1.25;
    least_threshold_ = 1e-7 * threshold_;
  }

  /// One iteration. Returns whether another is needed.
  bool iterate() {
    work_ = frames_ - low_rank_ + threshold_ * dual_;
    sparse_ = work_ - clipped(work_, lambda_ * threshold_);
    work_ = frames_ - sparse_ + threshold_ * dual_;
    const Matrix<double> weights = detail::Small::inner(known_, work_);
    detail::Small::add_product(known_, weights, -1, work_);
    low_rank_ = shrink_singular_values(work_, threshold_);
    detail::Small::add_product(known_, weights, 1, low_rank_);
    work_ = frames_ - low_rank_ - sparse_;
    if (work_.norm() <= options_.tolerance * frames_.norm()) return false;
    dual_ += work_ * (1 / threshold_);
    threshold_ = std::max(threshold_ / options_.growth, least_threshold_);
    return true;
  }

  [[nodiscard]] const Matrix<double>& low_rank() const { return low_rank_; }
  [[nodiscard]] const Matrix<double>& sparse() const { return sparse_; }

 private:
  PcpOptions options_;
  double lambda_;
  double threshold_ = 0;  // 1/μ
  double least_threshold_ = 0;
  Matrix<double> frames_, known_, low_rank_, dual_, sparse_, work_;
};

}  // namespace reprocs::baselines
