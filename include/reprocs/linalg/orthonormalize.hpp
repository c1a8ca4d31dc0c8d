#pragma once

#include <cmath>
#include <limits>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/small_cholesky.hpp>

namespace reprocs {
namespace detail {

/// A column that depends on those before it gets a row of zeros.
inline Matrix<double> upper_inverse(const Matrix<double>& upper) {
  Matrix<double> inverse = Matrix<double>::Identity(upper.rows(), upper.cols());
  Vector<double> pivots = upper.diagonal();
  for (Index j = 0; j < upper.cols(); ++j) {
    pivots[j] = pivots[j] > std::max(1e-14 * upper.col(j).cwiseAbs().maxCoeff(), 1e-200) ? 1 / pivots[j] : 0;
    for (Index k = j; k >= 0; --k) {
      inverse(k, j) *= pivots[k];
      inverse.col(j).head(k) -= inverse(k, j) * upper.col(k).head(k);
    }
  }
  return inverse;
}

/// Gram-Schmidt, for columns that are nearly dependent. A column that adds nothing is replaced by an arbitrary one.
template <class Scalar>
Matrix<double> gram_schmidt(Matrix<Scalar>& columns) {
  Matrix<double> factor = Matrix<double>::Zero(columns.cols(), columns.cols());
  Random random;
  for (Index j = 0; j < columns.cols(); ++j) {
    double weight = 1;  // The original column is the earlier ones, by `factor`, plus `weight` times this one.
    for (int pass = 0; pass < 8; ++pass) {
      for (Index k = 0; k < j; ++k) {
        const Scalar overlap = columns.col(k).dot(columns.col(j));
        columns.col(j) -= overlap * columns.col(k);
        factor(k, j) += weight * static_cast<double>(overlap);
      }
      const Scalar length = columns.col(j).norm();
      if (length > std::numeric_limits<Scalar>::epsilon()) {
        columns.col(j) /= length;
        weight *= static_cast<double>(length);
        if (length > Scalar{0.5}) break;
      } else {
        columns.col(j) = random.uniform_matrix<Scalar>(columns.rows(), 1).normalized();
        weight = 0;
      }
    }
    factor(j, j) = weight;
  }
  return factor;
}

}  // namespace detail

/// Replaces `columns` with Q and returns R, where Q R is the original, Q is orthonormal and R is upper triangular.
template <class Scalar>
Matrix<double> orthonormalize(Matrix<Scalar>& columns, int threads = 1) {
  using Tall = detail::Products<Scalar>;
  const Index size = columns.cols();
  Matrix<double> factor = Matrix<double>::Zero(size, size);
  if (columns.size() == 0) return factor;
  for (Index j = 0; j < size; ++j) {  // Unit columns keep the squares in range.
    const Scalar largest = std::max(columns.col(j).cwiseAbs().maxCoeff(), std::numeric_limits<Scalar>::min());
    const Scalar length = std::max(Scalar{1}, (columns.col(j) * (1 / largest)).norm());
    columns.col(j) *= 1 / largest / length;
    factor(j, j) = static_cast<double>(largest) * static_cast<double>(length);
  }
  // Cholesky QR is all matrix products. It loses the square of the condition number, which a second pass restores.
  const double least_pivot = std::sqrt(static_cast<double>(std::numeric_limits<Scalar>::epsilon()));
  detail::SmallCholesky<double> cholesky(size);
  for (int pass = 0; pass < 3; ++pass) {
    cholesky.matrix().topLeftCorner(size, size) = detail::widened(Tall::inner(columns, columns, threads));
    if (!cholesky.factor(least_pivot)) break;
    const Matrix<double> root = cholesky.root();
    const Matrix<double> inverse = detail::upper_inverse(root);
    columns = Tall::product(columns, detail::narrowed<Scalar>(inverse), threads);
    factor = detail::Small::product(root, factor);
    if (inverse.squaredNorm() < detail::real(size) + 4) return factor;
  }
  return detail::Small::product(detail::gram_schmidt(columns), factor);
}

}  // namespace reprocs
