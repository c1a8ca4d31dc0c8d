#include <cstdint>
#include <stdexcept>
#include <string>

#include "experiments.hpp"
#include "norst_setup.hpp"
#include "results.hpp"
#include "runs.hpp"

namespace reprocs::experiments {
namespace {

constexpr double settled_error = 1e-6;

/// The frames from each change until the subspace error is below `settled_error`, on average over the changes.
double frames_to_settle(const Run& run, const sim::Stream& stream, Index interval) {
  Index total = 0;
  for (const Index change : stream.changes) {
    Index probe = change / interval;
    while (run.subspace_errors[probe] >= settled_error) {
      ++probe;
      if (probe == run.subspace_errors.size() ||
          &stream.basis_at((probe + 1) * interval - 1) != &stream.basis_at(change)) {
        throw std::runtime_error(detail::text("the error stayed above ", settled_error, " after frame ", change));
      }
    }
    total += (probe + 1) * interval - change;
  }
  return detail::real(total) / detail::real(detail::count(stream.changes));
}

}  // namespace

void norst_tracking(int seeds) {
  constexpr Following how{.first = norst_setup::train, .interval = 100};
  Means curves;
  Means summary;
  for (int seed = 0; seed < seeds; ++seed) {
    const sim::Stream stream = sim::norst_stream(static_cast<std::uint64_t>(seed));
    const auto add = [&](const std::string& method, const Run& run) {
      const Vector<double>& errors = run.subspace_errors;
      curves.add(method, errors.tail(errors.size() - 1));
      summary.add(method, row(errors[stream.changes[0] / how.interval - 1],
                              errors[stream.changes[1] / how.interval - 1], errors[errors.size() - 1]));
    };
    const Norst<double> norst = norst_setup::norst(stream);
    add("NORST", follow(norst, stream, how));
    add("Adaptive", follow(Adaptive<double>(stream.channels()), stream, {.interval = how.interval}));
    add("s-ReProCS",
        follow(SimpleReprocs<double>(stream.observed.leftCols(how.first), norst_setup::options), stream, how));
    add("GRASTA", follow(norst_setup::grasta(norst.model()), stream, how));
    add("ORPCA", follow(norst_setup::orpca(norst.model()), stream, how));
  }
  write_table("norst_tracking_summary", {"before change 1", "before change 2", "at the end"}, summary);
  plot_curves("norst_tracking",
              {"The NORST paper's stream: the subspace changes at frames 3000 and 8000", "subspace error",
               2 * how.interval, how.interval},
              curves);
}

void norst_offline(int seeds) {
  Means moving;
  Means scattered;
  for (int seed = 0; seed < seeds; ++seed) {
    for (const sim::Outliers outliers : {sim::Outliers::moving_object, sim::Outliers::bernoulli}) {
      const sim::Stream stream = sim::norst_stream(static_cast<std::uint64_t>(seed), {.outliers = outliers});
      const auto add = [&](const std::string& method, const Run& run) {
        (outliers == sim::Outliers::moving_object ? moving : scattered)
            .add(method, row(sim::relative_error(run.estimate, stream.low_rank)));
      };
      add("Offline NORST", smoothed(Norst<double>(stream.channels(), norst_setup::options), stream.observed));
      add("Offline Adaptive", smoothed(Adaptive<double>(stream.channels()), stream.observed));
      add("AltProj (rank 90)", by_alt_proj(stream.observed, {.rank = norst_setup::whole_rank}));
      add("AltProj (rank 30)", by_alt_proj(stream.observed, {.rank = norst_setup::rank}));
      add("RPCA-GD (rank 30)", solved<baselines::RpcaGd>(stream.observed, 20, norst_setup::rpca_gd(outliers)));
    }
  }
  Means table;
  for (const std::string& method : moving.methods())
    table.add(method, row(moving.of(method)[0], scattered.of(method)[0]));
  write_table("norst_offline", {"moving object", "Bernoulli"}, table);
  plot("norst_offline", R"(set ylabel 'relative error of the low-rank part'
set key inside left top
set xrange [-0.5:4.5]
set yrange [1e-16:1]
set style data histograms
set style fill solid noborder
plot for [i=2:3] data using i:xtic(1))");
}

void settling(int seeds) {
  constexpr Index interval = 10;
  Means table;
  Means curves;
  for (int seed = 0; seed < seeds; ++seed) {
    for (const sim::Outliers outliers : {sim::Outliers::moving_object, sim::Outliers::bernoulli}) {
      // NORST's longer updates need six more windows before the first change and after the last.
      const sim::Stream stream = sim::norst_stream(static_cast<std::uint64_t>(seed),
                                                   {.frames = 15600, .changes = {4800, 9800}, .outliers = outliers});
      const bool moving = outliers == sim::Outliers::moving_object;
      const auto add = [&](const std::string& method, const Run& run) {
        const std::string name = method + (moving ? " (moving object)" : " (Bernoulli)");
        table.add(name, row(frames_to_settle(run, stream, interval)));
        curves.add(name, run.subspace_errors.segment(stream.changes[0] / interval,
                                                     (stream.changes[1] - stream.changes[0]) / interval));
      };
      PaperOptions options = norst_setup::options;
      options.steps = 15;
      add("NORST", follow(Norst<double>(stream.channels(), options), stream, {.interval = interval}));
      add("Adaptive", follow(Adaptive<double>(stream.channels()), stream, {.interval = interval}));
    }
  }
  write_table("settling_summary", {"frames to 1e-6"}, table);
  plot_curves("settling", {"After a change at frame 0", "subspace error", interval, interval}, curves);
}

}  // namespace reprocs::experiments
