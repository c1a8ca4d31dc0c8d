#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/sim/corruption.hpp>
#include <reprocs/sim/stream.hpp>
#include <reprocs/sim/subspaces.hpp>

namespace reprocs::sim {

/// Directions whose coefficients are uniform on ±bound.
struct Cluster {
  Index size;
  double bound;
};

/// The defaults are section VIII-B of the ReProCS-cPCA paper, which does not state the sizes of
/// its clusters.
struct CpcaStreamOptions {
  Index channels = 256;                   ///< n
  Index frames = 8200;                    ///< t_max
  Index train = 200;                      ///< The first frames, which have no outliers.
  IndexList changes = {700, 3700, 6200};  ///< t_j
  std::vector<Cluster> clusters = {{14, 100}, {13, 10}, {13, 1}};
  Index added = 4;               ///< r_new: directions that join the last cluster at each change.
  Index removed = 4;             ///< r_old: its oldest directions, which leave at each change.
  double correlation = 0.1;      ///< b, in ℓ_t = b ℓ_{t−1} + ν_t.
  Index object_size = 10;        ///< s. The object moves on by half its size at a time.
  Index dwell = 25;              ///< β: frames between its moves.
  double smallest_outlier = 20;  ///< x_min. The largest is three times that.
};

/// The ReProCS-cPCA paper's stream: clustered variances, and directions that come and go.
/// A direction that has left fades from `low_rank` by the factor `correlation` a frame.
inline Stream cpca_stream(std::uint64_t seed, const CpcaStreamOptions& options = {}) {
  detail::require_between("train", options.train, Index{0}, options.frames);
  detail::require_at_least("number of clusters", options.clusters.size(), std::size_t{1});
  detail::require_at_least("added", options.added, Index{0});
  detail::require_at_least("removed", options.removed, Index{0});
  detail::require_between("correlation", options.correlation, 0.0, 1.0);
  Index rank = 0;
  for (const Cluster& cluster : options.clusters) {
    detail::require_at_least("cluster size", cluster.size, Index{1});
    rank += cluster.size;
  }
  const auto changes = static_cast<Index>(options.changes.size());
  Random random(seed);
  const Matrix<double> directions = random_basis(random, options.channels, rank + changes * options.added);
  Vector<double> bounds = Vector<double>::Constant(directions.cols(), options.clusters.back().bound);
  Index filled = 0;
  for (const Cluster& cluster : options.clusters) {
    bounds.segment(filled, cluster.size).setConstant(cluster.bound);
    filled += cluster.size;
  }

  // The last cluster is a range of the directions that slides on at each change.
  const Index lasting = rank - options.clusters.back().size;
  std::vector<Matrix<double>> bases;
  for (Index change = 0; change <= changes; ++change) {
    const Index first = lasting + change * options.removed;
    const Index count = rank + change * options.added - first;
    detail::require_at_least("size of the last cluster after a change", count, Index{0});
    Matrix<double>& basis = bases.emplace_back(options.channels, lasting + count);
    basis.leftCols(lasting) = directions.leftCols(lasting);
    basis.rightCols(count) = directions.middleCols(first, count);
  }
  Stream stream = piecewise_stream(bases, options.changes, options.frames, [&](Index size, Index count) {
    return coefficients(random, bounds.head(size).eval(), count);
  });
  for (Index frame = 1; frame < options.frames; ++frame) {
    stream.low_rank.col(frame) += options.correlation * stream.low_rank.col(frame - 1);
  }
  stream.observed = stream.low_rank;

  const Support support = sliding_block_support(options.channels, options.frames - options.train, options.object_size,
                                                options.dwell, (options.object_size + 1) / 2);
  const double smallest = options.smallest_outlier;
  stream.add_outliers(outliers(random, support, smallest, 3 * smallest), options.train);
  return stream;
}

}  // namespace reprocs::sim
