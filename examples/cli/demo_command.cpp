#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <memory>

#include <reprocs/sim/sim.hpp>

#include "app.hpp"
#include "messages.hpp"
#include "output_file.hpp"
#include "progress.hpp"
#include "signals.hpp"
#include "track/engine.hpp"

namespace reprocs::cli {
namespace {

constexpr Index frames_per_line = 500;

/// One tracker in the demonstration, and what it has found.
struct Contender {
  std::unique_ptr<Engine> engine;
  std::string changes;
  double seconds = 0;

  /// Returns the subspace error after the frames.
  double track(const sim::Stream& stream, Index first) {
    const ResultSink note_changes = [this](const VectorView<double>& /*frame*/, const MonitorResult<double>& result) {
      if (result.step.change_detected) changes += concat(changes.empty() ? "" : ", ", result.row);
    };
    const ProgressLine stopwatch("frame");
    engine->push(stream.observed.middleCols(first, frames_per_line), note_changes);
    seconds += stopwatch.seconds();
    return sim::subspace_error(engine->model().basis, stream.basis_at(first + frames_per_line - 1));
  }
};

/// The error and a bar with two marks for each power of ten above 1e-15.
std::string error_bar(double error) {
  const auto length = static_cast<std::size_t>(std::clamp(2 * (std::log10(error) + 15), 0.0, 30.0));
  return concat(std::scientific, std::setprecision(1), error, ' ', std::string(length, '#'));
}

void run_demo(std::uint64_t seed) {
  const sim::NorstStreamOptions paper;
  OutputFile out("-");
  out.write(concat("The NORST paper's experiment: ", paper.frames, " frames of ", paper.channels, " channels and rank ",
                   paper.rank, ".\nAn object covers 5% of the channels, and the subspace turns at frames ",
                   paper.changes.front(), " and ", paper.changes.back(), ".\n\n"));
  out.flush();
  const sim::Stream stream = sim::norst_stream(seed, paper);
  const TrackerSettings norst{.method = "norst",
                              .rank = paper.rank,
                              .train = paper.train,
                              .window = 300,
                              .steps = 8,
                              .threshold = paper.smallest_outlier / 2,
                              .noise_bound = paper.smallest_outlier / 15};
  std::array<Contender, 2> contenders;
  contenders[0].engine = make_engine(norst, paper.channels);
  contenders[1].engine = make_engine({}, paper.channels);

  const auto write_line = [&out](const auto& label, const std::string& left, const std::string& right) {
    out.write(concat(std::setw(14), label, "  ", std::left, std::setw(38), left, right, '\n'));
    out.flush();
  };
  write_line("", "NORST, with the paper's parameters", "Adaptive, with none");
  write_line("frames", "subspace error", "subspace error");
  for (Index first = 0; first < stream.frames() && !out.reader_gone(); first += frames_per_line) {
    if (stop_requested()) throw Interrupted();
    write_line(first + frames_per_line, error_bar(contenders[0].track(stream, first)),
               error_bar(contenders[1].track(stream, first)));
  }
  const auto speed = [&](const Contender& contender) {
    return concat(std::lround(detail::real(stream.frames()) / contender.seconds));
  };
  out.write("\n");
  write_line("changes found", contenders[0].changes, contenders[1].changes);
  write_line("frames/second", speed(contenders[0]), speed(contenders[1]));
}

}  // namespace

void add_demo_command(CLI::App& app) {
  const auto seed = std::make_shared<std::uint64_t>(1);
  CLI::App& demo = *app.add_subcommand("demo", "Run the NORST paper's experiment on a generated stream");
  demo.add_option("--seed", *seed, "Another number gives another stream");
  demo.callback([seed] { run_demo(*seed); });
}

}  // namespace reprocs::cli
