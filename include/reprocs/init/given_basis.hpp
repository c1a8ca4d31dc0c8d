#pragma once

#include <reprocs/core/errors.hpp>
#include <reprocs/core/finite.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs {

/// A model from any basis of full rank. Its variances and noise are measured on the first window.
template <class Scalar>
Model<Scalar> model_from_basis(const MatrixView<Scalar>& basis) {
  if (basis.cols() < 1 || basis.cols() >= basis.rows()) {
    throw InvalidInput(detail::text("the basis is ", basis.rows(), " by ", basis.cols(),
                                    ", but needs at least one column, and more rows than columns"));
  }
  Model<Scalar> model;
  model.basis = basis;
  if (!all_finite(model.basis.data(), model.basis.size())) throw InvalidInput("the basis holds NaN or infinity");
  const Matrix<double> factor = orthonormalize(model.basis);
  for (Index j = 0; j < factor.cols(); ++j) {
    if (factor(j, j) <= 100 * detail::rounding_noise<Scalar> * factor.col(j).norm()) {
      throw InvalidInput(detail::text("column ", j, " of the basis depends on those before it"));
    }
  }
  return model;
}

}  // namespace reprocs
