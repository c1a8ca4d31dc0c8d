#pragma once

#include <algorithm>
#include <limits>

#include <Eigen/Core>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/sim/require.hpp>

namespace reprocs::sim {

/// Which entries of a channels × frames matrix are chosen.
using Support = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

/// No entry is chosen.
inline Support empty_support(Index channels, Index frames) {
  detail::require_at_least("channels", channels, Index{1});
  detail::require_at_least("frames", frames, Index{0});
  return Support::Constant(channels, frames, false);
}

/// Each entry is chosen independently with probability `rate`.
inline Support bernoulli_support(Random& random, Index channels, Index frames, double rate) {
  detail::require_between("rate", rate, 0.0, 1.0);
  Support support = empty_support(channels, frames);
  for (bool& chosen : support.reshaped()) {
    chosen = random.uniform(0.0, 1.0) < rate;
  }
  return support;
}

/// NORST's moving object: a block of `size` channels that rests `dwell` frames at each of `stops`
/// adjacent places, there and back. Each channel it visits is hidden 1/stops of the time.
inline Support moving_object_support(Index channels, Index frames, Index size, Index dwell, Index stops) {
  detail::require_at_least("dwell", dwell, Index{1});
  detail::require_at_least("stops", stops, Index{1});
  detail::require_between("size times stops", size * stops, Index{0}, channels);
  Support support = empty_support(channels, frames);
  for (Index frame = 0; frame < frames; ++frame) {
    const Index phase = frame / dwell % (2 * stops);
    const Index stop = std::min(phase, 2 * stops - 1 - phase);
    support.col(frame).segment(stop * size, size).setConstant(true);
  }
  return support;
}

/// ReProCS-cPCA's object: a block of `size` channels that moves on by `stride` every `dwell`
/// frames, and wraps around.
inline Support sliding_block_support(Index channels, Index frames, Index size, Index dwell, Index stride) {
  detail::require_between("size", size, Index{0}, channels);
  detail::require_at_least("dwell", dwell, Index{1});
  detail::require_between("stride", stride, Index{0}, channels);
  Support support = empty_support(channels, frames);
  for (Index frame = 0; frame < frames; ++frame) {
    for (Index offset = 0; offset < size; ++offset) {
      support((frame / dwell * stride + offset) % channels, frame) = true;
    }
  }
  return support;
}

/// The sign of the outliers. Both papers use positive ones.
enum class Signs { positive, mixed };

/// Magnitudes uniform from `low` to `high` on the support, and zero elsewhere.
inline Matrix<double> outliers(Random& random, const Support& support, double low, double high,
                               Signs signs = Signs::positive) {
  detail::require_between("low", low, 0.0, high);
  Matrix<double> values = Matrix<double>::Zero(support.rows(), support.cols());
  for (Index entry = 0; entry < support.size(); ++entry) {
    if (support(entry)) {
      const bool negative = signs == Signs::mixed && random.uniform(0.0, 1.0) < 0.5;
      values(entry) = (negative ? -1 : 1) * random.uniform(low, high);
    }
  }
  return values;
}

/// `frames` plus independent normal noise of standard deviation `sigma`.
inline Matrix<double> with_noise(Random& random, const Matrix<double>& frames, double sigma) {
  detail::require_at_least("sigma", sigma, 0.0);
  return frames + sigma * random.normal_matrix<double>(frames.rows(), frames.cols());
}

/// `frames` with each entry missing (NaN) with probability `rate`.
inline Matrix<double> with_gaps(Random& random, const Matrix<double>& frames, double rate) {
  return bernoulli_support(random, frames.rows(), frames.cols(), rate)
      .select(std::numeric_limits<double>::quiet_NaN(), frames);
}

}  // namespace reprocs::sim
