#pragma once

#include <cstdint>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/sim/corruption.hpp>
#include <reprocs/sim/stream.hpp>
#include <reprocs/sim/subspaces.hpp>

namespace reprocs::sim {

/// Where the outliers of the NORST stream fall.
enum class Outliers { moving_object, bernoulli, none };

/// The defaults are section 4 of the NORST paper.
struct NorstStreamOptions {
  Index channels = 1000;             ///< n
  Index frames = 12000;              ///< d
  Index rank = 30;                   ///< r
  Index train = 100;                 ///< The first frames, of which only 1% is outliers.
  IndexList changes = {3000, 8000};  ///< t_j
  double rotation = 1e-3;            ///< δ of `rotated_basis`, at each change.
  Outliers outliers = Outliers::moving_object;
  double rate = 0.3;             ///< Of Bernoulli outliers. The paper does not state its own.
  Index dwell = 30;              ///< Frames that the object, 5% of the channels, rests at a stop.
  double smallest_outlier = 10;  ///< x_min. The largest is twice that.
};

/// The NORST paper's stream: the whole subspace turns a little at each change.
inline Stream norst_stream(std::uint64_t seed, const NorstStreamOptions& options = {}) {
  detail::require_between("train", options.train, Index{0}, options.frames);
  Random random(seed);
  const Index channels = options.channels;
  std::vector<Matrix<double>> bases{random_basis(random, channels, options.rank)};
  while (bases.size() <= options.changes.size()) {
    bases.push_back(rotated_basis(random, bases.back(), options.rotation));
  }
  Stream stream = piecewise_stream(random, bases, options.changes, options.frames);

  const auto add = [&](const Support& support, Index first) {
    const double smallest = options.smallest_outlier;
    stream.add_outliers(outliers(random, support, smallest, 2 * smallest), first);
  };
  const Index tracked = options.frames - options.train;
  if (options.outliers == Outliers::moving_object) {
    add(moving_object_support(channels, options.train, channels / 100, 1, 50), 0);
    add(moving_object_support(channels, tracked, channels / 20, options.dwell, 3), options.train);
  } else if (options.outliers == Outliers::bernoulli) {
    add(bernoulli_support(random, channels, options.train, 0.01), 0);
    add(bernoulli_support(random, channels, tracked, options.rate), options.train);
  }
  return stream;
}

}  // namespace reprocs::sim
