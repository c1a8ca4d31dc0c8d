#pragma once

#include <algorithm>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/small_cholesky.hpp>

namespace reprocs::detail {

/// (D - Σ u uᵀ)⁻¹ for a diagonal D and a few vectors u, as D⁻¹ + Σ w wᵀ / p, by Sherman and Morrison's formula.
/// With fewer vectors than dimensions, that is less work than a factorisation.
template <class Scalar>
class DowndatedInverse {
 public:
  DowndatedInverse() = default;
  DowndatedInverse(Index size, Index most_vectors)
      : size_(size),
        inverse_diagonal_(Vector<Scalar>::Zero(padded(size))),
        directions_(padded(size), most_vectors + 1),
        inverse_pivots_(most_vectors),
        work_(inverse_diagonal_) {}

  void set_diagonal(const Vector<Scalar>& diagonal) { inverse_diagonal_.head(size_) = diagonal.cwiseInverse(); }

  void clear() { vectors_ = 0; }

  /// `u` is padded with zeros. Fails if the pivot p is not above `least_pivot`.
  bool subtract(const Scalar* u, Scalar least_pivot) {
    const Scalar pivot = 1 - dot(u, multiply(u));
    if (!(pivot > least_pivot)) return false;
    inverse_pivots_[vectors_++] = 1 / pivot;
    return true;
  }

  /// Replaces `vector`, which is not padded, with the inverse times it.
  void solve(Scalar* vector) {
    if (vectors_ == 0) {
      Eigen::Map<Vector<Scalar>>(vector, size_).array() *= inverse_diagonal_.head(size_).array();
      return;
    }
    std::copy_n(vector, size_, work_.data());
    std::copy_n(multiply(work_.data()), size_, vector);
  }

 private:
  [[nodiscard]] Scalar* direction(Index k) { return directions_.data() + k * directions_.rows(); }

  [[nodiscard]] Scalar dot(const Scalar* left, const Scalar* right) const {
    Lane<Scalar> sum = Lane<Scalar>::Zero();
    for (Index i = 0; i < size_; i += lane_size) sum += lane(left + i) * lane(right + i);
    return sum.sum();
  }

  /// The product goes to the first free column.
  const Scalar* multiply(const Scalar* vector) {
    Scalar* const result = direction(vectors_);
    for (Index i = 0; i < size_; i += lane_size) lane(result + i) = lane(&inverse_diagonal_[i]) * lane(vector + i);
    for (Index k = 0; k < vectors_; ++k) {
      const Scalar weight = inverse_pivots_[k] * dot(direction(k), vector);
      for (Index i = 0; i < size_; i += lane_size) lane(result + i) += weight * lane(direction(k) + i);
    }
    return result;
  }

  Index size_ = 0;
  Index vectors_ = 0;
  Vector<Scalar> inverse_diagonal_;
  Matrix<Scalar> directions_;  // w.
  Vector<Scalar> inverse_pivots_;
  Vector<Scalar> work_;
};

}  // namespace reprocs::detail
