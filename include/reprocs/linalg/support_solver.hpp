#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/small_cholesky.hpp>

namespace reprocs::detail {

/// Least squares against an orthonormal basis P with the rows in T left out: (I - P_Tᵀ P_T + prior) a = b.
///
/// That is r unknowns however large T is. The factor is kept for as long as T and P stand.
template <class Scalar>
class SupportSolver {
 public:
  /// For a new basis. `prior` is added to the diagonal, and may be empty.
  void prepare(Index channels, Index rank, const Vector<Scalar>& prior = {}) {
    if (prior_.size() != rank || tile_.cols() == 0) {
      gram_.setZero(padded(rank), padded(rank));
      tile_.setZero(padded(rank), tile_rows);
      cholesky_ = SmallCholesky<Scalar>(rank);
    }
    prior_ = prior.size() > 0 ? prior : Vector<Scalar>::Zero(rank);
    reserve_channels(channels, excluded_, entering_, leaving_);
    state_ = State::stale;
  }

  /// Fails if the other rows do not determine the coefficients. The result depends on the arguments alone.
  bool factor(const Matrix<Scalar>& basis, const IndexList& excluded) {
    if (state_ == State::built && excluded == excluded_) return determined_;
    gram_.setZero();
    gram_.diagonal().head(prior_.size()).array() = prior_.array() + 1;
    accumulate(basis, excluded, -1);
    return finish(basis, excluded, State::built);
  }

  /// The same up to rounding, and faster if `excluded` is close to the last call's.
  bool refactor(const Matrix<Scalar>& basis, const IndexList& excluded) {
    if (state_ == State::stale) return factor(basis, excluded);
    if (excluded == excluded_) return determined_;
    subtract(excluded, excluded_, entering_);
    subtract(excluded_, excluded, leaving_);
    if (entering_.size() + leaving_.size() >= excluded.size()) return factor(basis, excluded);
    accumulate(basis, entering_, -1);
    accumulate(basis, leaving_, 1);
    return finish(basis, excluded, State::updated);
  }

  /// Replaces b with a.
  void solve(Scalar* vector) {
    if (excluded_.empty()) {
      Eigen::Map<Vector<Scalar>>(vector, prior_.size()).array() /= prior_.array() + 1;
    } else {
      cholesky_.solve(vector);
    }
  }

 private:
  enum class State : std::uint8_t { stale, built, updated };

  static constexpr Index tile_rows = 64;
  // As many sums as the vector registers hold.
  static constexpr Index tile_width =
      std::clamp<Index>(EIGEN_MAX_STATIC_ALIGN_BYTES / static_cast<Index>(sizeof(Scalar)), 2, lane_size);

  bool finish(const Matrix<Scalar>& basis, const IndexList& excluded, State state) {
    excluded_ = excluded;
    state_ = state;
    if (excluded.empty()) return determined_ = true;
    // Rows left out at random shrink every pivot by their share. Far below that, a direction has gone unseen.
    const auto kept = static_cast<Scalar>(1 - real(count(excluded)) / real(basis.rows()));
    cholesky_.matrix() = gram_;
    return determined_ = cholesky_.factor(std::max(Scalar{1e-6F} * kept, 64 * std::numeric_limits<Scalar>::epsilon()));
  }

  /// gram += sign * Σ rowᵀ row, in the lower triangle.
  void accumulate(const Matrix<Scalar>& basis, const IndexList& rows, Scalar sign) {
    const Index rank = basis.cols();
    const Index stride = tile_.rows();
    for (Index first = 0; first < count(rows); first += tile_rows) {
      const Index size = std::min(tile_rows, count(rows) - first);
      gather(basis, rows.data() + first, size);
      for (Index j = 0; j < rank; j += tile_width) {
        for (Index i = lane_start(j); i < stride; i += lane_size) add_tile(i, j, size, sign);
      }
    }
  }

  void gather(const Matrix<Scalar>& basis, const Index* rows, Index size) {
    const Index channels = basis.rows();
    const Index rank = basis.cols();
    for (Index t = 0; t < size; ++t) {
      const Scalar* source = basis.data() + rows[t];
      Scalar* target = tile_.data() + t * tile_.rows();
#pragma GCC unroll 4
      for (Index j = 0; j < rank; ++j) target[j] = source[j * channels];
    }
  }

  void add_tile(Index i, Index j, Index size, Scalar sign) {
    const Index stride = tile_.rows();
    std::array<Lane<Scalar>, tile_width> sums;
#pragma GCC unroll 8
    for (Index k = 0; k < tile_width; ++k) at(sums, k).setZero();
    for (const Scalar *row = tile_.data(), *end = row + size * stride; row != end; row += stride) {
      const Lane<Scalar> part = lane(row + i);
#pragma GCC unroll 8
      for (Index k = 0; k < tile_width; ++k) at(sums, k) += part * row[j + k];
    }
#pragma GCC unroll 8
    for (Index k = 0; k < tile_width; ++k) lane(gram_.data() + (j + k) * stride + i) += sign * at(sums, k);
  }

  Vector<Scalar> prior_;
  Matrix<Scalar> gram_;
  Matrix<Scalar> tile_;  // Rows of the basis, one per column.
  SmallCholesky<Scalar> cholesky_;
  IndexList excluded_;
  IndexList entering_;
  IndexList leaving_;
  State state_ = State::stale;
  bool determined_ = false;
};

}  // namespace reprocs::detail
