#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <reprocs/core/types.hpp>

#include "clipped.hpp"

namespace reprocs::baselines {

struct GrastaOptions {
  int iterations = 20;        ///< Of ADMM, for each frame.
  double growth = 1.8;        ///< ρ: the factor by which ADMM's penalty grows in each iteration.
  double first_angle = 0.01;  ///< The first step along the geodesic, in radians.
  double patience = 15;       ///< μ_max: the step halves once this many more gradients have disagreed than agreed.
};

/// GRASTA (He, Balzano and Szlam, 2012), fully sampled: ℓ1 regression on the basis by ADMM, then one step along the
/// Grassmannian's geodesic, sized by the multi-level adaptive rule.
class Grasta {
 public:
  explicit Grasta(Matrix<double> basis, const GrastaOptions& options = {})
      : options_(options), basis_(std::move(basis)), disagreement_(options.patience / 2) {}

  void push(const VectorView<double>& frame) {
    regress(frame);
    descend();
  }

  [[nodiscard]] const Matrix<double>& basis() const { return basis_; }
  [[nodiscard]] const Vector<double>& low_rank() const { return low_rank_; }
  [[nodiscard]] const Vector<double>& sparse() const { return sparse_; }

 private:
  /// min ‖s‖₁ subject to Uw + s = frame.
  void regress(const VectorView<double>& frame) {
    sparse_.setZero(frame.size());
    dual_.setZero(frame.size());
    double threshold = frame.cwiseAbs().maxCoeff() / options_.growth;  // The inverse of the penalty.
    for (int iteration = 0; iteration < options_.iterations; ++iteration) {
      work_ = frame - sparse_ + threshold * dual_;
      weights_.noalias() = basis_.transpose() * work_;
      low_rank_.noalias() = basis_ * weights_;
      if (threshold == 0) return;
      work_ = frame - low_rank_ + threshold * dual_;
      sparse_ = work_ - clipped(work_, threshold);
      dual_ = (work_ - sparse_) * (1 / threshold);
      threshold /= options_.growth;
    }
  }

  /// The gradient has rank one: the part of the dual vector outside the subspace, times the weights.
  void descend() {
    inside_.noalias() = basis_.transpose() * dual_;
    dual_.noalias() -= basis_ * inside_;
    const double weight_norm = weights_.norm();
    const double slope = dual_.norm() * weight_norm;
    if (slope == 0) return;
    dual_.normalize();
    weights_ /= weight_norm;
    const double angle = std::min(step_size(slope) * slope, std::numbers::pi / 3);
    work_ = (std::cos(angle) - 1) / weight_norm * low_rank_ + std::sin(angle) * dual_;
    basis_.noalias() += work_ * weights_.transpose();
    last_direction_ = dual_;
    last_weights_ = weights_;
  }

  /// Gradients that disagree mean that the steps are too long, and those that agree that they are too short.
  double step_size(double slope) {
    if (last_weights_.size() == 0) {
      scale_ = options_.first_angle * (1 + disagreement_) / slope;
    } else {
      const double cosine = dual_.dot(last_direction_) * weights_.dot(last_weights_);
      disagreement_ -= std::tanh(5 * cosine);
    }
    if (disagreement_ < 1 || disagreement_ > options_.patience) {
      scale_ *= disagreement_ < 1 ? 2 : 0.5;
      disagreement_ = options_.patience / 2;
    }
    return scale_ / (1 + disagreement_);
  }

  GrastaOptions options_;
  Matrix<double> basis_;
  double disagreement_;  // μ
  double scale_ = 0;     // C 2^−level
  Vector<double> low_rank_, sparse_, weights_, dual_, last_direction_, last_weights_, inside_, work_;
};

}  // namespace reprocs::baselines
