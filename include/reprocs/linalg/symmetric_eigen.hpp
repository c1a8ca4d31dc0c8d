#pragma once

#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>

namespace reprocs::detail {

struct SymmetricEigen {
  Vector<double> values;   ///< Descending, and never negative.
  Matrix<double> vectors;  ///< One column per value.
};

/// Makes `matrix` tridiagonal by Householder reflections, and returns their product.
/// Eigen's own reduction brings blocked kernels that these sizes never use, and that take 7 s to compile.
template <class Real>
Matrix<Real> tridiagonalize(Matrix<Real>& matrix) {
  const Index size = matrix.rows();
  Matrix<Real> product = Matrix<Real>::Identity(size, size);
  Vector<Real> normal(size);
  Vector<Real> image(size);
  for (Index k = 0; k + 2 < size; ++k) {
    normal = matrix.col(k);
    std::fill_n(normal.data(), k + 1, 0);
    const Real length = normal.norm();
    if (length < 1e-100) continue;
    normal[k + 1] += std::copysign(length, normal[k + 1]);
    normal /= std::sqrt(length * std::abs(normal[k + 1]));  // The reflection is now I - normal normalᵀ.
    Products<Real>::expand_vector(matrix, normal.data(), image.data());
    image -= normal.dot(image) / 2 * normal;
    for (Index j = k; j < size; ++j) matrix.col(j) -= image[j] * normal + normal[j] * image;
    Products<Real>::expand_vector(product, normal.data(), image.data());
    for (Index j = k + 1; j < size; ++j) product.col(j) -= normal[j] * image;
  }
  return product;
}

/// Decomposes a small positive semidefinite matrix. It works in double for every scalar, so it is compiled once.
template <class Real = double>
SymmetricEigen symmetric_eigen(const std::type_identity_t<Matrix<Real>>& gram) {
  const Index size = gram.rows();
  if (size == 0) return {};
  const Real unit = std::max(gram.diagonal().maxCoeff(), 1e-300);
  Matrix<Real> reduced = gram / unit;
  const Matrix<Real> reflections = tridiagonalize(reduced);
  Vector<Real> diagonal(size);
  Vector<Real> subdiagonal(size - 1);
  for (Index k = 0; k < size; ++k) diagonal[k] = reduced(k, k);
  for (Index k = 0; k + 1 < size; ++k) subdiagonal[k] = reduced(k + 1, k);
  Eigen::SelfAdjointEigenSolver<Matrix<Real>> solver;
  solver.computeFromTridiagonal(diagonal, subdiagonal);
  Matrix<Real> descending(size, size);
  for (Index k = 0; k < size; ++k) {
    diagonal[k] = unit * std::max(solver.eigenvalues()[size - 1 - k], 0.0);
    descending.col(k) = solver.eigenvectors().col(size - 1 - k);
  }
  return {diagonal, Products<Real>::product(reflections, descending)};
}

}  // namespace reprocs::detail
