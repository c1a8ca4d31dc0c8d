#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/small_cholesky.hpp>

#include "clipped.hpp"

namespace reprocs::baselines {

struct OrpcaOptions {
  int iterations = 30;  ///< Of the alternation between coefficients and outliers, for each frame.
  double cooling = 2;   ///< The factor by which the threshold falls in each iteration, until it is λ₂.
  std::optional<double> threshold = {};  ///< λ₂, the weight of the ℓ1 norm. The paper's is 1/√channels, as is its λ₁.
};

/// ORPCA (Feng, Xu and Yan, 2013): stochastic optimisation of PCP's objective in factored form.
class Orpca {
 public:
  /// Starts as if it had seen frames whose singular vectors and values are these.
  Orpca(const Matrix<double>& basis, const Vector<double>& singular_values, const OrpcaOptions& options = {})
      : options_(options),
        lambda_(1 / std::sqrt(detail::real(basis.rows()))),
        threshold_(options.threshold.value_or(lambda_)),
        factor_(basis * singular_values.cwiseSqrt().asDiagonal()),
        gram_((singular_values.array() + lambda_).matrix().asDiagonal()),
        cross_(factor_ * gram_.diagonal().asDiagonal()),
        ridge_(basis.cols()) {}

  void push(const VectorView<double>& frame) {
    regress(frame);
    gram_.noalias() += weights_ * weights_.transpose();
    cross_.noalias() += cleaned_ * weights_.transpose();
    for (Index j = 0; j < factor_.cols(); ++j) {  // One sweep of block coordinate descent.
      work_.noalias() = factor_ * gram_.col(j);
      factor_.col(j) += (cross_.col(j) - work_) * (1 / gram_(j, j));
    }
  }

  [[nodiscard]] Matrix<double> basis() const {
    Matrix<double> result = factor_;
    orthonormalize(result);
    return result;
  }
  [[nodiscard]] const Vector<double>& low_rank() const { return low_rank_; }

 private:
  /// min ½‖frame − Lr − e‖² + ½λ₁‖r‖² + λ₂‖e‖₁. The threshold comes down to λ₂ from the size of the frame, which
  /// reaches the same minimum in a few iterations where the plain alternation takes hundreds.
  void regress(const VectorView<double>& frame) {
    auto system = ridge_.matrix().topLeftCorner(factor_.cols(), factor_.cols());
    system.triangularView<Eigen::Lower>() = factor_.transpose() * factor_;
    system.diagonal().array() += lambda_;
    ridge_.factor(0);
    cleaned_ = frame;
    double threshold = frame.cwiseAbs().maxCoeff();
    for (int iteration = 0; iteration < options_.iterations; ++iteration) {
      weights_.noalias() = factor_.transpose() * cleaned_;
      ridge_.solve(weights_.data());
      low_rank_.noalias() = factor_ * weights_;
      threshold = std::max(threshold / options_.cooling, threshold_);
      cleaned_ = low_rank_ + clipped(frame - low_rank_, threshold);
    }
  }

  OrpcaOptions options_;
  double lambda_;
  double threshold_;
  Matrix<double> factor_;  // L
  Matrix<double> gram_;    // A + λ₁I
  Matrix<double> cross_;   // B
  detail::SmallCholesky<double> ridge_;
  Vector<double> low_rank_, cleaned_, weights_, work_;
};

}  // namespace reprocs::baselines
