// Times the built command on the NORST paper's stream, as ratios to the floor and to numpy.loadtxt.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <reprocs/sim/sim.hpp>

#include "examples/cli/formats/row_reader.hpp"
#include "examples/cli/formats/row_writer.hpp"
#include "examples/cli/messages.hpp"
#include "examples/cli/track/engine.hpp"
#include "measure.hpp"

namespace reprocs::bench {
namespace {

using cli::concat;

const sim::NorstStreamOptions paper;
const cli::TrackerSettings norst{
    .method = "norst", .rank = 30, .train = 100, .window = 300, .steps = 8, .threshold = 5, .noise_bound = 0.667};
constexpr std::string_view norst_options =
    "--method norst --rank 30 --train 100 --window 300 --steps 8 --threshold 5 --noise-bound 0.667 ";

double least_seconds(const std::function<void()>& work) {
  double least = 1e9;
  for (int run = 0; run < 3; ++run) {
    const double began = processor_seconds();
    work();
    least = std::min(least, processor_seconds() - began);
  }
  return least;
}

/// `a = Pᵀy; y − Pa` for every frame, with the frames in the cache.
double floor_seconds(const sim::Stream& stream) {
  const Matrix<double>& basis = stream.bases.front();
  Vector<double> coefficients(basis.cols());
  Vector<double> residual(basis.rows());
  return least_seconds([&] {
    for (Index t = 0; t < stream.frames(); ++t) {
      residual = stream.observed.col(t % 16);
      coefficients.noalias() = basis.transpose() * residual;
      residual.noalias() -= basis * coefficients;
      benchmark::DoNotOptimize(residual.data());
    }
  });
}

double tracker_seconds(const cli::TrackerSettings& settings, const sim::Stream& stream) {
  return least_seconds([&] {
    const auto engine = cli::make_engine(settings, stream.channels());
    for (Index t = 0; t < stream.frames(); t += 32) {
      engine->push(stream.observed.middleCols(t, std::min<Index>(32, stream.frames() - t)), {});
    }
  });
}

void write_frames(const std::string& path, const MatrixView<double>& frames, bool float32 = false) {
  cli::Layout layout;
  while (detail::count(layout.channel_of) < frames.rows()) layout.channel_of.push_back(layout.columns());
  cli::OutputFile file(path);
  const auto writer = cli::open_writer(file, layout, {path, "", float32});
  for (Index t = 0; t < frames.cols(); ++t) writer->write({frames.col(t).data(), layout.columns()}, {});
  writer->finish();
  file.commit();
}

double reading_seconds(const std::string& path) {
  return least_seconds([&] {
    cli::InputFile input(path);
    const auto reader = cli::open_reader(input, {});
    for (cli::Block block; reader->read(block);) benchmark::DoNotOptimize(block.values.data());
  });
}

struct Yardsticks {
  double floor;
  double norst;
  double adaptive;
};

/// The stream is freed on return, since a child's peak memory starts from its parent's.
Yardsticks prepare(sim::Outliers outliers) {
  const sim::Stream stream = sim::norst_stream(1, {.outliers = outliers});
  write_frames("in.npy", stream.observed);
  if (outliers == sim::Outliers::moving_object) {
    write_frames("in.csv", stream.observed);
    write_frames("tenth.csv", stream.observed.leftCols(stream.frames() / 10));
    write_frames("short.csv", stream.observed, true);
  }
  return {floor_seconds(stream), tracker_seconds(norst, stream), tracker_seconds({}, stream)};
}

void time_command(const char* label, const std::string& arguments, double floor, double tracker,
                  const char* feed = "") {
  const Cost cost = cost_of(concat(feed, "'" REPROCS_COMMAND "' track ", arguments, " > /dev/null 2>&1"));
  std::printf("%-44s %8.1f %10.1f %10.1f %6.0f\n", label, cost.seconds / floor, tracker / floor,
              1e6 * (cost.seconds - tracker) / detail::real(paper.frames), cost.megabytes);
  static_cast<void>(std::fflush(stdout));
}

void time_stream(const char* name, sim::Outliers outliers) {
  const Yardsticks by = prepare(outliers);
  std::printf("\n%s; the floor is %.1f us a row\n%-44s %8s %10s %10s %6s\n", name,
              1e6 * by.floor / detail::real(paper.frames), "", "floors", "tracker's", "added us", "MB");
  time_command(".npy, NORST, --basis", concat(norst_options, "in.npy --basis b.npy"), by.floor, by.norst);
  const auto adaptive = [&](const char* label, const char* arguments, const char* feed = "") {
    time_command(label, arguments, by.floor, by.adaptive, feed);
  };
  adaptive(".npy, --basis", "in.npy --basis b.npy");
  if (outliers != sim::Outliers::moving_object) return;
  adaptive(".npy from a pipe, --basis", "- --basis b.npy", "cat in.npy | ");
  adaptive(".npy, --low-rank and --sparse as .npy", "in.npy --low-rank l.npy --sparse s.npy", "rm -f l.npy s.npy; ");
  adaptive(".npy, --events", "in.npy --events -");
  adaptive(".npy, the summary", "in.npy");
  adaptive("CSV, --basis", "in.csv --basis b.npy");
  adaptive("CSV from a pipe, --basis", "- --basis b.npy", "cat in.csv | ");
  adaptive("CSV, --cleaned as CSV", "in.csv --cleaned -");
  std::printf("A tenth of the CSV file takes %.0f MB\n",
              cost_of("'" REPROCS_COMMAND "' track tenth.csv --basis b.npy 2> /dev/null").megabytes);
}

void time_reading() {
  const char* const chosen = std::getenv("PYTHON");
  const std::string python = concat(chosen != nullptr ? chosen : "python3", " -c 'import numpy");
  std::printf("\nReading CSV\n");
  for (const std::string path : {"in.csv", "short.csv"}) {
    const double seconds = reading_seconds(path);
    std::printf("%-10s %4.0f MB/s", path == "in.csv" ? "17 digits" : "8 digits",
                1e-6 * static_cast<double>(std::filesystem::file_size(path)) / seconds);
    try {
      const double start_up = cost_of(python + "' 2> /dev/null").seconds;
      const double peer =
          cost_of(concat(python, "; numpy.loadtxt(\"", path, "\", delimiter=\",\")'")).seconds - start_up;
      std::printf(", %.2f times as fast as numpy.loadtxt\n", peer / seconds);
    } catch (const std::runtime_error&) {
      std::printf(" (to compare with numpy.loadtxt, set PYTHON to one that has NumPy)\n");
    }
  }
}

}  // namespace
}  // namespace reprocs::bench

int main() {
  namespace fs = std::filesystem;
  using reprocs::sim::Outliers;
  const fs::path folder = fs::temp_directory_path() / ("reprocs-bench-" + std::to_string(getpid()));
  int status = 0;
  try {
    fs::create_directory(folder);
    fs::current_path(folder);
    reprocs::bench::time_stream("A moving object", Outliers::moving_object);
    reprocs::bench::time_stream("30% Bernoulli outliers", Outliers::bernoulli);
    reprocs::bench::time_reading();
  } catch (const std::exception& error) {
    reprocs::cli::note(error.what());
    status = 1;
  }
  fs::remove_all(folder);
  return status;
}
