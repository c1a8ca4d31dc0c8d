#pragma once

#include <cmath>

#include <Eigen/Core>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>
#include <reprocs/sim/require.hpp>

namespace reprocs::sim {

/// The papers' SE(P̂, P) = ‖(I − P̂P̂ᵀ)P‖₂ for orthonormal bases: the sine of the largest angle by which `truth` leaves
/// the span of `estimate`. Extra directions in `estimate` cost nothing.
template <class Estimate, class Truth>
double subspace_error(const Eigen::MatrixBase<Estimate>& estimate, const Eigen::MatrixBase<Truth>& truth) {
  detail::require_equal("the estimate's number of rows", estimate.rows(), truth.rows());
  if (truth.cols() == 0) {
    return 0;
  }
  const Matrix<double>& basis = estimate.template cast<double>();
  Matrix<double> outside = truth.template cast<double>();
  outside -= basis * (basis.transpose() * outside);
  return std::sqrt(detail::symmetric_eigen(outside.transpose() * outside).values[0]);
}

/// ‖estimate − truth‖_F / ‖truth‖_F. It is 0 when the two are equal, even if both are zero.
template <class Estimate, class Truth>
double relative_error(const Eigen::MatrixBase<Estimate>& estimate, const Eigen::MatrixBase<Truth>& truth) {
  detail::require_same_shape(estimate, truth);
  const double distance = (estimate.template cast<double>() - truth.template cast<double>()).norm();
  return distance == 0 ? 0 : distance / truth.template cast<double>().norm();
}

/// The F1 score of the non-zero entries of `estimate` against those of `truth`. It is 1 only if they are the same.
template <class Estimate, class Truth>
double support_f1(const Eigen::MatrixBase<Estimate>& estimate, const Eigen::MatrixBase<Truth>& truth) {
  detail::require_same_shape(estimate, truth);
  const Index hits = (estimate.array() != 0 && truth.array() != 0).count();
  const Index total = (estimate.array() != 0).count() + (truth.array() != 0).count();
  return total == 0 ? 1 : 2 * static_cast<double>(hits) / static_cast<double>(total);
}

}  // namespace reprocs::sim
