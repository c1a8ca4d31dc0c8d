// The calls other than push(), in floors per frame. Saving and loading are set against a copy of their bytes.
#include <sstream>

#include "timing.hpp"
#include "workload.hpp"

namespace reprocs::bench {
namespace {

template <class Scalar, class Work>
double floors_per_frame(const Workload<Scalar>& workload, Index frames, const Work& work) {
  const auto [floor, time] = best_of_turns(
      3, [&] { run_floor<Scalar>(workload.basis(), workload.frames(), frames); }, work);
  return time / floor;
}

template <class TrackerType>
void add_batch(const std::string& name, const Shape& shape) {
  using Scalar = typename TrackerType::Scalar;
  add_case("calls/" + name + "/" + scalar_name<Scalar>() + "/" + shape.name(), [=](benchmark::UserCounters& counters) {
    Workload<Scalar> workload(shape);
    const Matrix<Scalar>& pool = workload.frames();
    auto tracker = workload.template settled<TrackerType>();
    counters["separate"] = floors_per_frame(workload, pool.cols(), [&] {
      workload.play(pool.cols(), [&](const VectorView<Scalar>& frame) { tracker.separate(frame); });
    });
    counters["start"] = floors_per_frame(workload, 200, [&] {
      TrackerType fresh(shape.channels);
      workload.play(200, [&](const VectorView<Scalar>& frame) { fresh.push(frame); });
    });
    Smoother smoother(tracker);
    counters["smoother"] = floors_per_frame(workload, 2 * pool.cols(), [&] {
      for (int pass = 0; pass < 2; ++pass) smoother.push(pool, [](const auto& /*frame*/, const auto& /*step*/) {});
    });
    const Matrix<Scalar> matrix = pool.replicate(1, shape.channels <= 1000 ? 10 : 2);
    counters["decompose"] =
        floors_per_frame(workload, matrix.cols(), [&] { decompose(matrix, TrackerType(shape.channels)); });
    if constexpr (std::is_same_v<TrackerType, Norst<Scalar>>) {
      counters["~alt_proj"] = floors_per_frame(workload, pool.cols(), [&] { alt_proj(pool); });
    }

    std::stringstream saved;
    save(tracker, saved);
    const std::string bytes = saved.str();
    const auto copy = [&] { saved.seekp(0) << bytes; };
    const auto [copy_out, saving] = best_of_turns(5, copy, [&] { save(tracker, saved.seekp(0)); });
    const auto [copy_in, loading] = best_of_turns(5, copy, [&] { load<TrackerType>(saved.seekg(0)); });
    counters["save/copy"] = saving / copy_out;
    counters["load/copy"] = loading / copy_in;
  });
}

template <class Scalar>
void add_batches() {
  for (const Shape& shape : {Shape{16, 2, Damage::scattered}, Shape{1000, 30, Damage::scattered},
                             Shape{1000, 30, Damage::scattered, 0.05, 0.02}, Shape{20'000, 10, Damage::scattered}}) {
    add_batch<Norst<Scalar>>("norst", shape);
    add_batch<Adaptive<Scalar>>("adaptive", shape);
  }
}

}  // namespace

void add_batch_cases() {
  add_batches<double>();
  add_batches<float>();
}

}  // namespace reprocs::bench
