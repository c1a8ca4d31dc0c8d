#pragma once

#include <Eigen/Eigenvalues>

#include <reprocs/core/types.hpp>

namespace reprocs {

struct SymmetricEigen {
  Vector<double> values;   ///< Descending, and never negative.
  Matrix<double> vectors;  ///< One column per value.
};

/// Decomposes a small positive semidefinite matrix. It works in double for every scalar, so it is compiled once.
template <class Real = double>
SymmetricEigen symmetric_eigen(const std::type_identity_t<Matrix<Real>>& gram) {
  if (gram.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix<Real>> solver(gram);
  return {solver.eigenvalues().reverse().cwiseMax(0.0), solver.eigenvectors().rowwise().reverse()};
}

}  // namespace reprocs
