// The NORST paper's stream from end to end, updates and refits included.
#include <reprocs/sim/sim.hpp>

#include "timing.hpp"
#include "workload.hpp"

namespace reprocs::bench {
namespace {

template <class TrackerType>
void add_paper_stream(const std::string& name, const typename TrackerType::Options& options) {
  using Scalar = typename TrackerType::Scalar;
  for (const sim::Outliers outliers : {sim::Outliers::moving_object, sim::Outliers::bernoulli}) {
    const std::string pattern = outliers == sim::Outliers::bernoulli ? "bernoulli" : "moving";
    add_case("stream/" + name + "/" + scalar_name<Scalar>() + "/" + pattern, [=](benchmark::UserCounters& counters) {
      const sim::Stream stream = sim::norst_stream(7, {.outliers = outliers});
      const Matrix<Scalar> frames = stream.observed.cast<Scalar>();
      const Matrix<Scalar> basis = stream.bases.front().cast<Scalar>();
      double start = std::numeric_limits<double>::max();
      const auto [floor, whole] = best_of_turns(
          3, [&] { run_floor<Scalar>(basis, frames.leftCols(32), frames.cols()); },
          [&] {
            TrackerType tracker(frames.rows(), options);
            start = std::min(start, seconds_for([&] {
                               while (!tracker.ready()) tracker.push(frames.col(tracker.frames()));
                             }));
            while (tracker.frames() < frames.cols()) tracker.push(frames.col(tracker.frames()));
          });
      counters["floor_us"] = 1e6 * floor / detail::real(frames.cols());
      counters["floors"] = whole / floor;
      counters["of_which_start"] = start / floor;
    });
  }
}

template <class Scalar>
void add_paper_streams() {
  add_paper_stream<Norst<Scalar>>(
      "norst", {.rank = 30, .train = 100, .window = 300, .steps = 8, .threshold = 5, .noise_bound = 0.667});
  add_paper_stream<Adaptive<Scalar>>("adaptive", {});
}

}  // namespace

void add_paper_stream_cases() {
  add_paper_streams<double>();
  add_paper_streams<float>();
}

}  // namespace reprocs::bench
