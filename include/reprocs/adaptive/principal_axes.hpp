#pragma once

#include <algorithm>

#include <reprocs/core/model.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>

namespace reprocs::detail {

/// Sets a model's basis and variances to the principal axes of `loadings` times coefficients with this covariance.
/// Returns the matrix that takes those coefficients to the new basis's.
template <class Scalar>
Matrix<double> set_principal_axes(Model<Scalar>& model, Matrix<Scalar> loadings, const Matrix<double>& covariance,
                                  int threads) {
  const Matrix<double> factor = orthonormalize(loadings, threads);
  const SymmetricEigen axes = symmetric_eigen(Small::outer(Small::product(factor, covariance), factor));
  Matrix<double> map = Small::inner(axes.vectors, factor);
  // More exact than the eigenvalues where those span many orders of magnitude.
  model.set_subspace(Products<Scalar>::product(loadings, narrowed<Scalar>(axes.vectors), threads),
                     Small::product(map, covariance).cwiseProduct(map).rowwise().sum().cwiseMax(1e-6));
  model.entry_error = 0;  // The adaptive update mends a misfitted channel itself.
  return map;
}

/// The most directions that leave enough channels to tell outliers by.
inline Index identifiable_rank(Index channels) {
  return std::min((channels - 1) / 2, std::max<Index>(channels / 3, 4));
}

}  // namespace reprocs::detail
