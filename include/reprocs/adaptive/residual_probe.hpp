#pragma once

#include <cmath>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>

namespace reprocs::detail {

/// Follows the strongest direction of the residuals, by one power step per window.
///
/// Each window is measured along the direction that the earlier ones gave, so pure noise shows just its own variance.
template <class Scalar>
class ResidualProbe {
 public:
  /// Returns each frame's component along the direction so far.
  Vector<Scalar> observe(const MatrixView<Scalar>& residuals) {
    Vector<Scalar> components = Vector<Scalar>::Zero(residuals.cols());
    const Scalar length = sum_.size() == residuals.rows() ? sum_.norm() : 0;
    if (!(length > 0)) {
      sum_ = residuals.col(residuals.cols() - 1);
      return components;
    }
    Products<Scalar>::project_vector(residuals, sum_.data(), components.data());
    components /= length;
    Vector<Scalar> step(residuals.rows());
    const Vector<Scalar> mix = components / std::max(components.squaredNorm(), Scalar{1});
    Products<Scalar>::expand_vector(residuals, mix.data(), step.data());
    sum_ = sum_ / length + step;
    return components;
  }

  [[nodiscard]] Vector<Scalar> direction() const { return sum_.normalized(); }
  /// Whether the direction is more than one channel's.
  [[nodiscard]] bool spread_out() const {
    return sum_.size() > 0 && sum_.cwiseAbs2().maxCoeff() < Scalar{0.7F} * sum_.squaredNorm();
  }

  void reset() { sum_.resize(0); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sum", sum_);
  }

 private:
  Vector<Scalar> sum_;
};

}  // namespace reprocs::detail
