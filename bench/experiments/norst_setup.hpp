#pragma once

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

#include "bench/baselines/grasta.hpp"
#include "bench/baselines/orpca.hpp"
#include "bench/baselines/rpca_gd.hpp"

// Each method's parameters for the NORST paper's stream. The peers' are the best of a small search on that stream.
namespace reprocs::experiments::norst_setup {

inline constexpr Index train = 100;
inline constexpr Index rank = 30;
inline constexpr Index whole_rank = 3 * rank;  ///< Of all the frames together, which span three subspaces.
inline constexpr PaperOptions options{
    .rank = rank, .train = train, .window = 300, .steps = 8, .threshold = 5, .noise_bound = 10.0 / 15};

inline Norst<double> norst(const sim::Stream& stream) {
  return Norst<double>(stream.observed.leftCols(train), options);
}

/// The online peers start from the model that NORST starts from.
inline baselines::Grasta grasta(const Model<double>& start,
                                const baselines::GrastaOptions& tuning = {.iterations = 10, .growth = 3}) {
  return baselines::Grasta(start.basis, tuning);
}

inline baselines::Orpca orpca(const Model<double>& start,
                              const baselines::OrpcaOptions& tuning = {.iterations = 10, .cooling = 4}) {
  return {start.basis, (detail::real(train) * start.variances).cwiseSqrt(), tuning};
}

/// It is told the true shares of outliers, with a margin where they are random. At `whole_rank` it does worse.
inline baselines::RpcaGdOptions rpca_gd(sim::Outliers outliers) {
  const bool scattered = outliers == sim::Outliers::bernoulli;
  return {.rank = rank, .row_fraction = 0.34, .column_fraction = scattered ? 0.37 : 0.05};
}

}  // namespace reprocs::experiments::norst_setup
