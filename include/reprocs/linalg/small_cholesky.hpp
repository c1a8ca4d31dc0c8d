#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// The small kernels work on whole runs of this many entries, so their matrices are padded with zeros.
inline constexpr Index lane_size = 8;

template <class Scalar>
using Lane = Eigen::Array<Scalar, lane_size, 1>;

template <class Scalar>
Eigen::Map<Lane<Scalar>> lane(Scalar* first) {
  return Eigen::Map<Lane<Scalar>>(first);
}

template <class Scalar>
Eigen::Map<const Lane<Scalar>> lane(const Scalar* first) {
  return Eigen::Map<const Lane<Scalar>>(first);
}

constexpr Index lane_start(Index position) { return position & ~(lane_size - 1); }
constexpr Index padded(Index size) { return lane_start(size + lane_size - 1); }

/// L D Lᵀ of a rank-by-rank matrix. A frame may need several, and at this size Eigen::LLT spends most of its time on
/// the ragged ends of short columns.
template <class Scalar>
class SmallCholesky {
 public:
  SmallCholesky() = default;
  explicit SmallCholesky(Index size)
      : size_(size),
        lower_(Matrix<Scalar>::Zero(padded(size), padded(size))),
        upper_(lower_),
        inverse_pivots_(Vector<Scalar>::Zero(padded(size))),
        work_(inverse_pivots_) {}

  /// Write the matrix's lower triangle here, then call factor().
  [[nodiscard]] Matrix<Scalar>& matrix() { return lower_; }

  /// Fails if a pivot is not above `least_pivot`.
  bool factor(Scalar least_pivot) {
    const Index stride = lower_.rows();
    for (Index k = 0; k < size_; ++k) {
      Scalar* const column = lower_.data() + k * stride;
      if (!(column[k] > least_pivot)) return false;
      const Scalar inverse = 1 / column[k];
      inverse_pivots_[k] = inverse;
      for (Index first = lane_start(k); first < stride; first += lane_size) {
        const Lane<Scalar> scaled = lane(column + first) * inverse;
        const Index last = std::min(size_, first + lane_size);
        for (Index j = k + 1; j < last; ++j) lane(lower_.data() + j * stride + first) -= scaled * column[j];
      }
    }
    for (Index k = 0; k < size_; ++k) {
      for (Index i = lane_start(k); i <= k; ++i) lower_(i, k) = 0;
      for (Index i = k + 1; i < size_; ++i) upper_(k, i) = lower_(i, k) *= inverse_pivots_[k];
    }
    return true;
  }

  /// Replaces the first size() entries of `vector` with the solution.
  void solve(Scalar* vector) {
    const Index stride = lower_.rows();
    Scalar* const x = work_.data();
    work_.setZero();
    std::copy_n(vector, size_, x);
    for (Index k = 0; k < size_; ++k) {
      const Scalar known = x[k];
      const Scalar* column = lower_.data() + k * stride;
      for (Index first = lane_start(k); first < stride; first += lane_size)
        lane(x + first) -= lane(column + first) * known;
    }
    work_.array() *= inverse_pivots_.array();
    for (Index k = size_ - 1; k > 0; --k) {
      const Scalar known = x[k];
      const Scalar* column = upper_.data() + k * stride;
      for (Index first = lane_start(k - 1); first >= 0; first -= lane_size)
        lane(x + first) -= lane(column + first) * known;
    }
    std::copy_n(x, size_, vector);
  }

  /// The upper triangular R with RᵀR equal to the matrix.
  [[nodiscard]] Matrix<Scalar> root() const {
    Matrix<Scalar> result = upper_.topLeftCorner(size_, size_);
    result.diagonal().setOnes();
    for (Index k = 0; k < size_; ++k) result.row(k) /= std::sqrt(inverse_pivots_[k]);
    return result;
  }

 private:
  Index size_ = 0;
  Matrix<Scalar> lower_;  // L and Lᵀ, without their unit diagonal.
  Matrix<Scalar> upper_;
  Vector<Scalar> inverse_pivots_;
  Vector<Scalar> work_;
};

/// (positive definite)⁻¹.
inline Matrix<double> small_inverse(const Matrix<double>& gram) {
  SmallCholesky<double> cholesky(gram.rows());
  cholesky.matrix().topLeftCorner(gram.rows(), gram.cols()) = gram;
  Matrix<double> inverse = Matrix<double>::Identity(gram.rows(), gram.cols());
  if (!cholesky.factor(0)) return 0 * inverse;
  for (Index j = 0; j < inverse.cols(); ++j) cholesky.solve(inverse.col(j).data());
  return inverse;
}

}  // namespace reprocs::detail
