#pragma once

#include <algorithm>

#include <reprocs/core/model.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>

namespace reprocs::detail {

/// The basis, with each direction as long as its standard deviation.
template <class Scalar>
Matrix<Scalar> scaled_basis(const Model<Scalar>& model) {
  return model.basis * model.variances.cwiseSqrt().template cast<Scalar>().asDiagonal();
}

/// Sets a model's subspace to the principal axes of `loadings` times factors with this covariance. Returns the matrix
/// that takes those factors to the new coefficients over their standard deviations, and a last entry 1 to itself.
template <class Scalar>
Matrix<double> set_principal_axes(Model<Scalar>& model, Matrix<Scalar> loadings, const Matrix<double>& covariance) {
  constexpr double least_variance = 1e-6;
  const Index rank = loadings.cols();
  const Matrix<double> factor = orthonormalize(loadings, model.threads);
  const SymmetricEigen axes = symmetric_eigen(Small::outer(Small::product(factor, covariance), factor));
  const Matrix<double> turn = Small::inner(axes.vectors, factor);
  // More exact than the eigenvalues where those span many orders of magnitude.
  model.set_subspace(Products<Scalar>::product(loadings, narrowed<Scalar>(axes.vectors), model.threads),
                     Small::product(turn, covariance).cwiseProduct(turn).rowwise().sum().cwiseMax(least_variance));
  model.entry_error = 0;  // The adaptive update mends a misfitted channel itself.
  Matrix<double> map = Matrix<double>::Identity(rank + 1, rank + 1);
  map.topLeftCorner(rank, rank) = model.variances.cwiseSqrt().cwiseInverse().asDiagonal() * turn;
  return map;
}

/// The most directions that leave enough channels to tell outliers by.
inline Index identifiable_rank(Index channels) {
  return std::min((channels - 1) / 2, std::max<Index>(channels / 3, 4));
}

}  // namespace reprocs::detail
