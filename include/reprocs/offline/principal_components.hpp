#pragma once

#include <reprocs/core/model.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>

namespace reprocs {

/// A model as ordinary PCA describes one: in the input's units, strongest direction first.
struct PrincipalComponents {
  Vector<double> mean;
  Matrix<double> directions;  ///< Orthonormal columns, each with its largest entry positive.
  Vector<double> variances;

  /// The coefficients of a frame's fit, `Step::low_rank`.
  [[nodiscard]] Vector<double> coefficients(const Vector<double>& fit) const {
    const Vector<double> centred = fit - mean;
    return directions.transpose().lazyProduct(centred);
  }
};

template <class Scalar>
PrincipalComponents principal_components(const Model<Scalar>& model) {
  PrincipalComponents result{Vector<double>::Zero(model.channels()), model.basis.template cast<double>(), {}};
  if (model.mean.size() > 0) result.mean = model.mean.template cast<double>();
  if (model.scale.size() > 0) result.directions.array().colwise() *= model.scale.template cast<double>().array();
  if (model.rank() == 0) return result;

  // With directions = Q R, the fit's covariance is Q (R variances Rᵀ) Qᵀ.
  Matrix<double> factor = orthonormalize(result.directions);
  if (model.variances.size() == model.rank()) factor = factor * model.variances.cwiseSqrt().asDiagonal();
  const detail::SymmetricEigen axes = detail::symmetric_eigen(detail::Small::outer(factor, factor));
  result.directions = detail::Small::product(result.directions, axes.vectors);
  result.variances = axes.values;
  for (auto direction : result.directions.colwise()) {
    if (direction.maxCoeff() < -direction.minCoeff()) direction = -direction;
  }
  return result;
}

}  // namespace reprocs
