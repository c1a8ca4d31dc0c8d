#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/downdated_inverse.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/small_cholesky.hpp>

namespace reprocs::detail {

/// Least squares against an orthonormal basis P with the rows in T left out: (I - P_Tᵀ P_T + prior) a = b.
///
/// That is r unknowns however large T is, and fewer if T is small. The factor is kept for as long as T and P stand.
template <class Scalar>
class SupportSolver {
 public:
  /// For a new basis. `prior` is added to the diagonal, and may be empty.
  void prepare(Index channels, Index rank, const Vector<Scalar>& prior = {}, int threads = 1) {
    if (prior_.size() != rank) {
      gram_.setZero(padded(rank), padded(rank));
      cholesky_ = SmallCholesky<Scalar>(rank);
      inverse_ = DowndatedInverse<Scalar>(rank, rank);
    }
    prior_ = prior.size() > 0 ? prior : Vector<Scalar>::Zero(rank);
    inverse_.set_diagonal(prior_.array() + 1);
    reserve_channels(channels, excluded_, entering_, leaving_);
    rows_.resize(padded(rank), channels);
    partial_grams_.resize(padded(rank), padded(rank) * RowBlocks(channels).size());
    threads_ = threads;
    transposed_ = false;
    state_ = State::stale;
  }

  /// Fails if the other rows do not determine the coefficients. The result depends on the arguments alone.
  bool factor(const Matrix<Scalar>& basis, const IndexList& excluded) {
    if (state_ == State::built && excluded == excluded_) return determined_;
    if (few(excluded)) return downdate(basis, excluded);
    gram_.setZero();
    for (Index j = 0; j < prior_.size(); ++j) gram_(j, j) = prior_[j] + 1;
    accumulate(basis, excluded, -1);
    return finish(basis, excluded, State::built);
  }

  /// The same up to rounding, and faster if `excluded` is close to the last call's.
  bool refactor(const Matrix<Scalar>& basis, const IndexList& excluded) {
    if (state_ == State::stale || few(excluded) || few(excluded_)) return factor(basis, excluded);
    if (excluded == excluded_) return determined_;
    subtract(excluded, excluded_, entering_);
    subtract(excluded_, excluded, leaving_);
    if (entering_.size() + leaving_.size() >= excluded.size()) return factor(basis, excluded);
    accumulate(basis, entering_, -1);
    accumulate(basis, leaving_, 1);
    return finish(basis, excluded, State::updated);
  }

  [[nodiscard]] const Matrix<Scalar>& gram() const { return gram_; }

  /// factor(), given the gram() that it once made for the same arguments.
  void restore(const Matrix<Scalar>& basis, const IndexList& excluded, const Matrix<Scalar>& gram) {
    if (state_ == State::built && excluded == excluded_) return;
    gram_ = gram;
    few(excluded) ? downdate(basis, excluded) : finish(basis, excluded, State::built);
  }

  /// result = Pᵀ values. For a few channels, adding up P's rows is quicker than a short dot product for each column.
  void project(const Matrix<Scalar>& basis, const Scalar* values, Scalar* result) {
    transpose(basis);
    for (Index first = 0; first < prior_.size(); first += lane_size) {
      const auto term = [&](Index i) -> Lane<Scalar> { return values[i] * lane(row(i) + first); };
      Lane<Scalar> sum = Lane<Scalar>::Zero();
      Index i = 0;
      for (; i + 4 <= basis.rows(); i += 4) sum += (term(i) + term(i + 1)) + (term(i + 2) + term(i + 3));
      for (; i < basis.rows(); ++i) sum += term(i);
      std::copy_n(sum.data(), std::min(lane_size, prior_.size() - first), result + first);
    }
  }

  /// result = Σ weight(i) P_iᵀ over `channels`. It must have room for padded(rank) entries.
  template <class Weight>
  void sum_rows(const Matrix<Scalar>& basis, const IndexList& channels, const Weight& weight, Scalar* result) {
    if (!channels.empty()) transpose(basis);
    const Index stride = rows_.rows();
    std::fill_n(result, stride, Scalar{0});
    for (std::size_t k = 0; k < channels.size(); ++k) {
      if (k + tile_rows < channels.size()) prefetch(channels[k + tile_rows]);
      const Scalar factor = weight(channels[k]);
      for (Index i = 0; i < stride; i += lane_size) lane(result + i) += factor * lane(row(channels[k]) + i);
    }
  }

  /// Replaces b with a.
  void solve(Scalar* vector) { few(excluded_) ? inverse_.solve(vector) : cholesky_.solve(vector); }

 private:
  using Part = Eigen::Ref<Matrix<Scalar>>;
  enum class State : std::uint8_t { stale, built, updated };

  static constexpr std::size_t tile_rows = 64;
  static constexpr Index cached_bytes = Index{1} << 20U;
  // As many sums as the vector registers hold.
  static constexpr Index tile_width =
      std::clamp<Index>(EIGEN_MAX_STATIC_ALIGN_BYTES / static_cast<Index>(sizeof(Scalar)), 2, lane_size);

  [[nodiscard]] bool few(const IndexList& excluded) const { return 3 * count(excluded) <= 2 * prior_.size(); }

  /// Rows left out at random shrink every pivot by their share. Far below that, a direction has gone unseen.
  static Scalar least_pivot(const Matrix<Scalar>& basis, const IndexList& excluded) {
    const auto kept = static_cast<Scalar>(1 - real(count(excluded)) / real(basis.rows()));
    return std::max(Scalar{1e-6F} * kept, 64 * std::numeric_limits<Scalar>::epsilon());
  }

  bool downdate(const Matrix<Scalar>& basis, const IndexList& excluded) {
    excluded_ = excluded;
    state_ = State::built;
    inverse_.clear();
    if (excluded.empty()) return determined_ = true;
    transpose(basis);
    const Scalar least = least_pivot(basis, excluded);
    return determined_ = std::ranges::all_of(excluded, [&](Index i) { return inverse_.subtract(row(i), least); });
  }

  bool finish(const Matrix<Scalar>& basis, const IndexList& excluded, State state) {
    excluded_ = excluded;
    state_ = state;
    cholesky_.matrix() = gram_;
    return determined_ = cholesky_.factor(least_pivot(basis, excluded));
  }

  [[nodiscard]] const Scalar* row(Index channel) const { return rows_.data() + channel * rows_.rows(); }

  /// The processor cannot foresee which rows come next, and in a large basis each is a trip to memory.
  EIGEN_ALWAYS_INLINE void prefetch([[maybe_unused]] Index channel) const {
#ifdef __GNUC__
    if (rows_.size() * Index{sizeof(Scalar)} < cached_bytes) return;
    for (Index i = 0; i < rows_.rows(); i += lane_size) __builtin_prefetch(row(channel) + i);
#endif
  }

  /// Scattered rows of a column-major basis cost a cache line per entry, so they are read from a transposed copy.
  void transpose(const Matrix<Scalar>& basis) {
    if (std::exchange(transposed_, true)) return;
    for (Index i = 0; i < basis.rows(); ++i) {
      for (Index j = 0; j < rows_.rows(); ++j) rows_(j, i) = j < basis.cols() ? basis(i, j) : 0;
    }
  }

  /// gram += sign * Σ rowᵀ row, in the lower triangle.
  void accumulate(const Matrix<Scalar>& basis, const IndexList& channels, Scalar sign) {
    if (channels.empty()) return;
    transpose(basis);
    RowBlocks(count(channels), threads_)
        .template sum<Scalar>(gram_, partial_grams_, [&](Index first, Index rows, Part part) {
          if (first > 0) part.setZero();
          if (first == 0 && part.data() != gram_.data()) part = gram_;
          add_rows({channels.data() + first, static_cast<std::size_t>(rows)}, sign, part.data());
        });
  }

  void add_rows(std::span<const Index> channels, Scalar sign, Scalar* gram) const {
    while (!channels.empty()) {
      const std::span<const Index> tile = channels.first(std::min(tile_rows, channels.size()));
      channels = channels.subspan(tile.size());
      for (const Index channel : channels.first(std::min(tile_rows, channels.size()))) prefetch(channel);
      for (Index j = 0; j < prior_.size(); j += tile_width) {
        for (Index i = lane_start(j); i < rows_.rows(); i += lane_size) add_tile(tile, i, j, sign, gram);
      }
    }
  }

  void add_tile(std::span<const Index> channels, Index i, Index j, Scalar sign, Scalar* gram) const {
    std::array<Lane<Scalar>, tile_width> sums;
#pragma GCC unroll 8
    for (Index k = 0; k < tile_width; ++k) at(sums, k).setZero();
    for (const Index channel : channels) {
      const Scalar* const entries = row(channel);
      const Lane<Scalar> part = lane(entries + i);
#pragma GCC unroll 8
      for (Index k = 0; k < tile_width; ++k) at(sums, k) += part * entries[j + k];
    }
#pragma GCC unroll 8
    for (Index k = 0; k < tile_width; ++k) lane(gram + (j + k) * gram_.rows() + i) += sign * at(sums, k);
  }

  Vector<Scalar> prior_;
  Matrix<Scalar> gram_;
  Matrix<Scalar> partial_grams_;
  int threads_ = 1;
  Matrix<Scalar> rows_;  // Pᵀ, padded. Filled when first needed.
  bool transposed_ = false;
  SmallCholesky<Scalar> cholesky_;
  DowndatedInverse<Scalar> inverse_;  // In place of the factor, if few rows are excluded.
  IndexList excluded_;
  IndexList entering_;
  IndexList leaving_;
  State state_ = State::stale;
  bool determined_ = false;
};

}  // namespace reprocs::detail
