#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/model.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// Each channel's root mean square under the model, in model units.
template <class Scalar>
Vector<Scalar> modelled_spreads(const Model<Scalar>& model) {
  Vector<Scalar> squares = Vector<Scalar>::Constant(model.channels(), static_cast<Scalar>(square(model.noise)));
  for (Index j = 0; j < model.variances.size(); ++j) {
    squares += model.basis.col(j).cwiseAbs2() * static_cast<Scalar>(model.variances[j]);
  }
  return squares.cwiseSqrt();
}

/// The model's noise, and never less than rounding error.
template <class Scalar>
double working_noise(const Model<Scalar>& model) {
  const double rounding = rounding_noise<Scalar> * std::sqrt(model.variances.sum() / real(model.channels()));
  return std::max({model.noise, rounding, 1e-300});
}

/// Residuals below this are so far below the model's noise that they are rounding error, with nothing to learn from.
template <class Scalar>
double exact_noise(const Model<Scalar>& model) {
  return std::min(model.noise, 2 * rounding_noise<Scalar> * std::sqrt(model.variances.sum() / real(model.channels())));
}

/// Each row's ‖P_i‖²: how strongly that channel pulls the fit toward itself.
template <class Scalar>
Vector<Scalar> leverages(const Matrix<Scalar>& basis) {
  Vector<Scalar> sums = Vector<Scalar>::Zero(basis.rows());
  for (Index j = 0; j < basis.cols(); ++j) sums += basis.col(j).cwiseAbs2();
  return sums;
}

/// The share of each channel's noise variance that a fit leaves in its residual.
template <class Scalar>
Vector<Scalar> unfitted_shares(const Matrix<Scalar>& basis) {
  return (1 - leverages(basis).array()).max(Scalar{0.05F});
}

/// The error that rounding leaves in the fit of channels that vary by `spread` about `mean`.
template <class Scalar>
Vector<Scalar> rounding_errors(const Vector<Scalar>& spread, const Vector<Scalar>& mean) {
  return (static_cast<Scalar>(rounding_noise<Scalar>) * (mean.cwiseAbs() / 4 + spread))
      .cwiseMax(smallest_scale<Scalar>);
}

/// The least noise that a channel may be given, so that none takes over the fit by fitting itself.
///
/// That is its rounding error, or a share of what is typical for a channel that varies as much as it does.
template <class Scalar>
Vector<Scalar> noise_floors(const Vector<Scalar>& noise, const Vector<Scalar>& spread, const Vector<Scalar>& mean) {
  constexpr Scalar least_share{0.3F};
  const Vector<Scalar> rounding = rounding_errors(spread, mean);
  Vector<Scalar> ratios(noise.size());
  Index varying = 0;
  for (Index i = 0; i < noise.size(); ++i) {
    if (spread[i] > 4 * rounding[i]) ratios[varying++] = noise[i] / spread[i];
  }
  const Scalar typical = varying > 0 ? median_in_place(ratios.data(), varying) : 0;
  return rounding.cwiseMax(least_share * std::min(typical, Scalar{1}) * spread);
}

}  // namespace reprocs::detail
