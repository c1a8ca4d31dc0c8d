#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/baselines/pcp.hpp"
#include "experiments.hpp"
#include "norst_setup.hpp"
#include "results.hpp"
#include "runs.hpp"

namespace reprocs::experiments {
namespace {

/// One setting of one method.
struct Trial {
  double microseconds;
  double error;          ///< Of the low-rank part, over the frames after the training.
  double settled_error;  ///< The same over the last 1,000.
  Index iterations;
};

Trial scored(const Run& run, const sim::Stream& stream, Index iterations = 0) {
  const auto error = [&](Index last) {
    return sim::relative_error(run.estimate.rightCols(last), stream.low_rank.rightCols(last));
  };
  return {run.microseconds, error(stream.frames() - norst_setup::train), error(1000), iterations};
}

/// The fastest of the trials that keep the method's accuracy: whose error is within a quarter of the least.
Trial cheapest(const std::vector<Trial>& trials) {
  Trial chosen =
      *std::min_element(trials.begin(), trials.end(), [](const Trial& a, const Trial& b) { return a.error < b.error; });
  const double limit = 1.25 * chosen.error;
  for (const Trial& trial : trials) {
    if (trial.error <= limit && trial.microseconds < chosen.microseconds) chosen = trial;
  }
  return chosen;
}

/// Tries each count of iterations, with the threshold falling by each of `falls` over them.
template <class Make>
Trial cheapest_online(const sim::Stream& stream, const std::vector<double>& falls, Make make) {
  std::vector<Trial> trials;
  for (const int iterations : {2, 3, 4, 5, 7, 10}) {
    for (const double fall : falls) {
      const Run run = follow(make(iterations, std::pow(fall, 1.0 / iterations)), stream, {.first = norst_setup::train});
      trials.push_back(scored(run, stream, iterations));
    }
  }
  return cheapest(trials);
}

/// Scores a batch peer after each iteration.
template <class Solver, class Options>
Trial cheapest_batch(const sim::Stream& stream, int most_iterations, const Options& options) {
  std::optional<Solver> solver;
  double seconds = processor_seconds([&] { solver.emplace(stream.observed, options); });
  std::vector<Trial> trials;
  for (bool more = true; more && detail::count(trials) < most_iterations;) {
    seconds += processor_seconds([&] { more = solver->iterate(); });
    const Run run{solver->low_rank(), seconds * 1e6 / detail::real(stream.frames())};
    trials.push_back(scored(run, stream, detail::count(trials) + 1));
  }
  return cheapest(trials);
}

Trial cheapest_alt_proj(const sim::Stream& stream) {
  std::vector<Trial> trials;
  for (const Index iterations : {1, 2, 3, 4, 6, 8}) {
    const Run run = by_alt_proj(stream.observed, {.rank = norst_setup::rank, .max_iterations = iterations});
    trials.push_back(scored(run, stream, iterations));
  }
  return cheapest(trials);
}

}  // namespace

void speed(int seeds) {
  Means table;
  for (int seed = 0; seed < seeds; ++seed) {
    const sim::Stream stream = sim::norst_stream(static_cast<std::uint64_t>(seed));
    // Each peer's time is the least of several runs, so ours is too.
    const auto best_of_three = [&](auto run) {
      return cheapest({scored(run(), stream), scored(run(), stream), scored(run(), stream)});
    };
    Trial reference{};
    const auto add = [&](const std::string& method, const Trial& trial) {
      table.add(method, row(trial.microseconds, trial.microseconds / reference.microseconds, trial.error,
                            trial.settled_error, trial.iterations));
    };

    const Norst<double> norst = norst_setup::norst(stream);
    reference = best_of_three([&] { return follow(norst, stream, {.first = norst_setup::train}); });
    add("NORST", reference);
    add("NORST's low_rank", best_of_three([&] {
          return follow(norst, stream, {.first = norst_setup::train, .output = &Step<double>::low_rank});
        }));
    add("Adaptive", best_of_three([&] { return follow(Adaptive<double>(stream.channels()), stream, {}); }));
    add("GRASTA", cheapest_online(stream, {300, 3e3, 3e4}, [&](int iterations, double factor) {
          return norst_setup::grasta(norst.model(), {.iterations = iterations, .growth = factor});
        }));
    add("ORPCA", cheapest_online(stream, {3e4}, [&](int iterations, double factor) {
          return norst_setup::orpca(norst.model(), {.iterations = iterations, .cooling = factor});
        }));

    reference = best_of_three(
        [&] { return smoothed(Norst<double>(stream.channels(), norst_setup::options), stream.observed); });
    add("Offline NORST", reference);
    add("Offline Adaptive",
        best_of_three([&] { return smoothed(Adaptive<double>(stream.channels()), stream.observed); }));
    add("AltProj (rank 30)", cheapest_alt_proj(stream));
    // At the whole rank, every iteration gains until it stops by itself.
    add("AltProj (rank 90)", scored(by_alt_proj(stream.observed, {.rank = norst_setup::whole_rank}), stream));
    add("RPCA-GD (rank 30)",
        cheapest_batch<baselines::RpcaGd>(stream, 15, norst_setup::rpca_gd(sim::Outliers::moving_object)));
    add("PCP", cheapest_batch<baselines::Pcp>(stream, 30, baselines::PcpOptions{.tolerance = 1e-4}));
  }
  write_table("speed", {"us per frame", "times NORST's", "error", "settled error", "iterations"}, table);
  plot("speed", R"(set logscale x
set offsets graph 0.05, graph 0.15, graph 0.05, graph 0.05
unset key
set xlabel 'microseconds per frame'
set ylabel 'relative error of the low-rank part'
plot data using 2:4:1 with labels left point pointtype 7 linetype 1 offset 1,0)");
}

}  // namespace reprocs::experiments
