#pragma once

#include <algorithm>

#include <reprocs/core/model.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/robust_scale.hpp>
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
  model.basis = Products<Scalar>::product(loadings, narrowed<Scalar>(axes.vectors), threads);
  // More exact than the eigenvalues where those span many orders of magnitude.
  model.variances = Small::product(map, covariance).cwiseProduct(map).rowwise().sum().cwiseMax(1e-6);
  model.weakest_variance = model.rank() > 0 ? model.variances.minCoeff() : 0;
  return map;
}

/// The least noise that a channel may be given, so that none takes over the fit by fitting itself.
///
/// That is its rounding error, or a share of what is typical for a channel that varies as much as it does.
template <class Scalar>
Vector<Scalar> noise_floors(const Vector<Scalar>& noise, const Vector<Scalar>& spread, const Vector<Scalar>& mean) {
  const Vector<Scalar> rounding =
      (static_cast<Scalar>(rounding_noise<Scalar>) * (mean.cwiseAbs() + spread)).cwiseMax(smallest_scale<Scalar>);
  Vector<Scalar> ratios(noise.size());
  Index varying = 0;
  for (Index i = 0; i < noise.size(); ++i) {
    if (spread[i] > 4 * rounding[i]) ratios[varying++] = noise[i] / spread[i];
  }
  const Scalar typical = varying > 0 ? median_in_place(ratios.data(), varying) : 0;
  return rounding.cwiseMax(Scalar{0.3F} * std::min(typical, Scalar{1}) * spread);
}

/// The most directions that leave enough channels to tell outliers by.
inline Index identifiable_rank(Index channels) {
  return std::min((channels - 1) / 2, std::max<Index>(channels / 3, 4));
}

}  // namespace reprocs::detail
