#pragma once

#include <algorithm>
#include <utility>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/SVD>

#include <reprocs/core/types.hpp>

namespace reprocs::theorems {

/// NORST as the paper writes it, with n × n matrices and none of the library's numerics. Its window is n frames.
class LiteralNorst {
 public:
  struct Parameters {
    Index steps;              // K
    double threshold;         // ω_supp
    double noise_bound;       // ξ
    double change_threshold;  // ω_evals
  };

  LiteralNorst(Matrix<double> basis, const Parameters& parameters)
      : parameters_(parameters), basis_(std::move(basis)), window_(basis_.rows(), basis_.rows()) {}

  /// x̂_t: lines 5 to 9 of Algorithm 1.
  [[nodiscard]] Vector<double> sparse_part(const Vector<double>& frame) const {
    const Matrix<double> psi = projector();
    const Vector<double> projected = psi * frame;
    const Vector<double> sensed = least_l1_norm(psi, projected);
    IndexList support;
    for (Index i = 0; i < frame.size(); ++i) {
      if (std::abs(sensed[i]) > parameters_.threshold) support.push_back(i);
    }
    const Matrix<double> columns = psi(Eigen::indexing::all, support);
    const Vector<double> values = (columns.transpose() * columns).llt().solve(columns.transpose() * projected);
    Vector<double> sparse = Vector<double>::Zero(frame.size());
    for (Index k = 0; k < values.size(); ++k) sparse[detail::at(support, k)] = values[k];
    return sparse;
  }

  /// Takes ℓ̂_t, and returns whether a change is detected at this frame.
  bool learn(const Vector<double>& cleaned) {
    window_.col(filled_) = cleaned;
    if (++filled_ < window_.cols()) return false;
    filled_ = 0;
    if (updates_ < parameters_.steps) {
      basis_ = Matrix<double>(Svd(window_, Eigen::ComputeFullU).matrixU().leftCols(basis_.cols()));
      ++updates_;
      return false;
    }
    const double largest = Svd(projector() * window_).singularValues()[0];
    if (largest * largest / static_cast<double>(window_.cols()) < parameters_.change_threshold) return false;
    updates_ = 0;
    return true;
  }

  [[nodiscard]] const Matrix<double>& basis() const { return basis_; }

 private:
  using Svd = Eigen::JacobiSVD<Matrix<double>, Eigen::NoQRPreconditioner>;

  [[nodiscard]] Matrix<double> projector() const {
    return Matrix<double>::Identity(basis_.rows(), basis_.rows()) - basis_ * basis_.transpose();
  }

  /// min ‖x‖₁ subject to ‖ỹ − Ψx‖ ≤ ξ, by Douglas-Rachford splitting between the norm and the constraint.
  [[nodiscard]] Vector<double> least_l1_norm(const Matrix<double>& psi, const Vector<double>& projected) const {
    const double step = parameters_.noise_bound / 4;
    Vector<double> state = projected;
    Vector<double> sparse;
    for (int iteration = 0; iteration < 100'000; ++iteration) {
      sparse = state - state.cwiseMax(-step).cwiseMin(step);
      const Vector<double> reflected = 2 * sparse - state;
      const Vector<double> misfit = projected - psi * reflected;
      const Vector<double> move =
          reflected + std::max(0.0, 1 - parameters_.noise_bound / misfit.norm()) * misfit - sparse;
      if (move.norm() < 1e-9) break;
      state += move;
    }
    return sparse;
  }

  Parameters parameters_;
  Matrix<double> basis_;
  Matrix<double> window_;
  Index filled_ = 0;
  Index updates_ = 0;
};

}  // namespace reprocs::theorems
