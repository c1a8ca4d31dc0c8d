#pragma once

#include <algorithm>
#include <utility>

#include <reprocs/adaptive/channel_table.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/stats/model_statistics.hpp>

namespace reprocs::detail {

/// The inliers that a channel needs before it can be fitted at this rank.
inline Index entries_to_fit(Index rank) { return rank == 0 ? 1 : rank + 9; }

/// The frames' side of a fit.
template <class Scalar>
struct Factors {
  Matrix<Scalar> values;   ///< Frames by rank + 1. The last column is 1, and a frame that is left out is all 0.
  Vector<Scalar> weights;  ///< Each frame's weight when a channel's noise is estimated.

  [[nodiscard]] Index rank() const { return values.cols() - 1; }
};

/// The channels' side, in the input's units: values ≈ mean + loadings * factors.
template <class Scalar>
struct ChannelFit {
  Vector<Scalar> mean;
  Matrix<Scalar> loadings;
  Vector<Scalar> noise;
  Vector<Scalar> spread;  ///< 0 for a constant channel.

  ChannelFit(Index channels, Index rank)
      : mean(channels), loadings(channels, rank), noise(channels), spread(channels) {}

  /// Takes row `from` of another fit as its row `to`.
  void adopt(Index to, const ChannelFit& other, Index from) {
    mean[to] = other.mean[from];
    rows_of(loadings, to, 1) = rows_of(other.loadings, from, 1);
    noise[to] = other.noise[from];
    spread[to] = other.spread[from];
  }
};

/// Regresses each channel on the factors, again and again without the entries that lie far from its last fit.
template <class Scalar>
ChannelFit<Scalar> fit_channels(ChannelTable<Scalar>& table, const Factors<Scalar>& factors, int most_steps = 16) {
  constexpr Scalar settled_gain = Scalar{1.25F};
  constexpr Scalar rough_noise = Scalar{0.1F};  // Of the spread. A closer fit may be on its way to exactness.
  const Index rank = factors.rank();
  Matrix<Scalar> orthonormal = factors.values;
  const Matrix<double> inverse = upper_inverse(orthonormalize(orthonormal));
  const Vector<Scalar> rounding = table.rounding();
  ChannelFit<Scalar> fit(table.size(), rank);
  InlierSolver<Scalar> solver(orthonormal);
  Matrix<Scalar> slopes = table.regress(solver);
  table.subtract_fit(Vector<Scalar>::Zero(table.size()), orthonormal, slopes);
  IndexList excluded;
  for (Index i = 0; i < table.size(); ++i) {
    fit.noise[i] = largest_safe<Scalar>;
    for (int step = 1;; ++step) {
      excluded = table.channel(i).excluded;
      const Scalar before = std::exchange(fit.noise[i], table.judge(i, factors.weights, rank + 1, rounding[i]));
      const bool stalled = before < settled_gain * fit.noise[i] && fit.noise[i] > rough_noise;
      if (step == most_steps || stalled || table.channel(i).excluded == excluded) break;
      table.refit(i, solver, slopes.col(i).data());
    }
  }
  slopes = narrowed<Scalar>(Small::product(inverse, widened(slopes)));
  for (Index i = 0; i < table.size(); ++i) {
    const auto& channel = table.channel(i);
    fit.mean[i] = channel.center + channel.unit * slopes(rank, i);
    for (Index j = 0; j < rank; ++j) fit.loadings(i, j) = channel.unit * slopes(j, i);
    fit.noise[i] *= channel.unit;
    fit.spread[i] = channel.constant ? 0 : channel.unit;
  }
  return fit;
}

}  // namespace reprocs::detail
