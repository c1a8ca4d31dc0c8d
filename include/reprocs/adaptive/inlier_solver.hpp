#pragma once

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/support_solver.hpp>

namespace reprocs::detail {

/// Least squares against an orthonormal basis, which must outlive this, on the rows that are not excluded.
/// Where too few are left to determine the coefficients, a faint prior picks the smallest.
template <class Scalar>
class InlierSolver {
 public:
  explicit InlierSolver(const Matrix<Scalar>& basis) : basis_(&basis) {
    exact_.prepare(basis.rows(), basis.cols());
    damped_.prepare(basis.rows(), basis.cols(), Vector<Scalar>::Constant(basis.cols(), faint_prior));
  }

  [[nodiscard]] const Matrix<Scalar>& basis() const { return *basis_; }

  /// Turns `sums`, which holds basisᵀ (values, zero where excluded), into the coefficients.
  void solve(const IndexList& excluded, Scalar* sums) {
    if (basis().rows() - count(excluded) > basis().cols() && exact_.factor(basis(), excluded)) {
      exact_.solve(sums);
    } else if (damped_.factor(basis(), excluded)) {
      damped_.solve(sums);
    }
  }

 private:
  static constexpr Scalar faint_prior = Scalar{0.01F};

  const Matrix<Scalar>* basis_;
  SupportSolver<Scalar> exact_;
  SupportSolver<Scalar> damped_;
};

}  // namespace reprocs::detail
