#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>

#include "bench/baselines/grasta.hpp"
#include "bench/baselines/pcp.hpp"
#include "experiments.hpp"
#include "results.hpp"
#include "runs.hpp"
#include "sparse_error.hpp"

namespace reprocs::experiments {
namespace {

/// As in the paper, each block of frames is solved alone. With a `known` basis this is modified PCP.
Run pcp_in_blocks(const Matrix<double>& frames, Index block, const Matrix<double>& known,
                  const baselines::PcpOptions& options) {
  return batch(frames, [&](Matrix<double>& estimate) {
    for (Index t = block; t + block <= frames.cols(); t += block) {
      estimate.middleCols(t, block) =
          baselines::solved(baselines::Pcp(frames.middleCols(t, block), known, options)).low_rank();
    }
  });
}

}  // namespace

void cpca_simulated(int seeds) {
  constexpr Index train = 200;
  constexpr Index interval = 50;
  // The paper's formula for ω gives 0.1, which is below the noise after a change, so ω is x_min / 2.
  constexpr PaperOptions options{
      .rank = 40, .window = 100, .steps = 12, .threshold = 10, .noise_bound = std::numbers::sqrt2};
  Means curves;
  Means summary;
  for (int seed = 0; seed < seeds; ++seed) {
    const sim::Stream stream = sim::cpca_stream(static_cast<std::uint64_t>(seed));
    const auto add = [&](const std::string& method, const Run& run) {
      const Vector<double> errors = sparse_errors(run, stream, train, interval);
      curves.add(method, errors);
      summary.add(method, row(errors.mean(), errors.tail(200 / interval).mean()));
    };
    // At the usual λ, both kinds of PCP take the slow object for a part of the low-rank matrix.
    const double usual_lambda = 1 / std::sqrt(detail::real(stream.channels()));
    const ReprocsCpca<double> cpca(stream.observed.leftCols(train), options);
    add("ReProCS-cPCA", follow(cpca, stream, {.first = train}));
    add("Adaptive", follow(Adaptive<double>(stream.channels()), stream, {}));
    add("mod-PCP", pcp_in_blocks(stream.observed, train, cpca.basis(), {.lambda = 0.5 * usual_lambda, .growth = 1.2}));
    add("GRASTA", follow(baselines::Grasta(cpca.basis(), {.iterations = 10, .growth = 3, .first_angle = 1e-3}), stream,
                         {.first = train}));
    add("PCP",
        pcp_in_blocks(stream.observed, train, Matrix<double>(stream.channels(), 0), {.lambda = 0.7 * usual_lambda}));
  }
  write_table("cpca_simulated_summary", {"all frames", "last 200"}, summary);
  plot_curves("cpca_simulated",
              {"The ReProCS-cPCA paper's stream: directions come and go at frames 700, 3700 and 6200",
               "normalised squared error of the outliers", train + interval, interval},
              curves);
}

}  // namespace reprocs::experiments
