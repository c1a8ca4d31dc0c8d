#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/sim/require.hpp>
#include <reprocs/sim/subspaces.hpp>

namespace reprocs::sim {

/// A simulated stream and the truth behind it. Frames are columns.
struct Stream {
  Matrix<double> observed;  ///< What a tracker is given: low_rank + sparse.
  Matrix<double> low_rank;
  Matrix<double> sparse;
  IndexList changes;                  ///< The first frame of each new subspace.
  std::vector<Matrix<double>> bases;  ///< Orthonormal; one more than there are changes.

  [[nodiscard]] Index channels() const { return observed.rows(); }
  [[nodiscard]] Index frames() const { return observed.cols(); }

  /// The true basis at a frame.
  [[nodiscard]] const Matrix<double>& basis_at(Index frame) const {
    const auto passed = std::upper_bound(changes.begin(), changes.end(), frame) - changes.begin();
    return bases[static_cast<std::size_t>(passed)];
  }

  /// Adds outliers to the frames from `first` on.
  void add_outliers(const Matrix<double>& values, Index first = 0) {
    detail::require_equal("the outliers' number of rows", values.rows(), channels());
    detail::require_between("first", first, Index{0}, frames() - values.cols());
    sparse.middleCols(first, values.cols()) += values;
    observed.middleCols(first, values.cols()) += values;
  }
};

/// A stream with no outliers yet, that moves to the next of `bases` at each of `changes`. `draw(rank, count)` gives the
/// coefficients of `count` frames.
template <class Draw>
Stream piecewise_stream(std::vector<Matrix<double>> bases, IndexList changes, Index frames, Draw draw) {
  detail::require_equal("the number of bases", bases.size(), changes.size() + 1);
  detail::require_at_least("frames", frames, Index{1});
  const Index channels = bases.front().rows();
  Matrix<double> low_rank(channels, frames);
  Index first = 0;
  for (std::size_t piece = 0; piece < bases.size(); ++piece) {
    detail::require_equal("a basis's number of rows", bases[piece].rows(), channels);
    Index end = frames;
    if (piece < changes.size()) {
      end = changes[piece];
      detail::require_between("change", end, first + 1, frames - 1);
    }
    low_rank.middleCols(first, end - first).noalias() = bases[piece] * draw(bases[piece].cols(), end - first);
    first = end;
  }
  return {low_rank, low_rank, Matrix<double>::Zero(channels, frames), std::move(changes), std::move(bases)};
}

/// The same, with the coefficients of the NORST paper.
inline Stream piecewise_stream(Random& random, const std::vector<Matrix<double>>& bases, const IndexList& changes,
                               Index frames) {
  return piecewise_stream(bases, changes, frames,
                          [&](Index rank, Index count) { return coefficients(random, rank, count); });
}

}  // namespace reprocs::sim
