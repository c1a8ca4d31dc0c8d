// push() on a settled tracker, over sizes and kinds of damage.
#include <vector>

#include "timing.hpp"
#include "workload.hpp"

namespace reprocs::bench {
namespace {

template <class TrackerType>
void add_push(const std::string& name, const Shape& shape) {
  using Scalar = typename TrackerType::Scalar;
  add_case("push/" + name + "/" + scalar_name<Scalar>() + "/" + shape.name(), [=](benchmark::UserCounters& counters) {
    Workload<Scalar> workload(shape);
    const PeakMemory memory;
    auto tracker = workload.template settled<TrackerType>();
    const Index frames = workload.pass_length();
    const auto [floor, pushes] = best_of_turns(
        shape.channels < 50'000 ? 7 : 2, [&] { run_floor<Scalar>(workload.basis(), workload.frames(), frames); },
        [&] { workload.play(frames, [&](const VectorView<Scalar>& frame) { tracker.push(frame); }); });

    std::vector<double> times;
    workload.play(frames, [&](const VectorView<Scalar>& frame) {
      times.push_back(seconds_for([&] { tracker.push(frame); }, wall_seconds));
    });
    std::sort(times.begin(), times.end());
    const double unit = floor / detail::real(frames);
    counters["floor_us"] = 1e6 * unit;
    counters["floors"] = pushes / floor;
    counters["p99"] = times[times.size() * 99 / 100] / unit;
    counters["worst"] = times.back() / unit;
    counters["peak_MB"] = memory.megabytes();
    counters["~error"] = workload.error(tracker);
  });
}

std::vector<Shape> push_shapes() {
  std::vector<Shape> shapes{{16, 1}, {16, 2}, {16, 2, Damage::scattered}, {64, 5}};
  for (const auto& [channels, rank] :
       {std::pair<Index, Index>{256, 10}, {256, 30}, {1000, 10}, {1000, 30}, {10'000, 30}}) {
    shapes.push_back({channels, rank});
    shapes.push_back({channels, rank, Damage::scattered});
  }
  shapes.insert(shapes.end(), {{1000, 100},
                               {100'000, 30},
                               {2'000'000, 3},
                               {1000, 30, Damage::blocks, 0},
                               {1000, 30, Damage::blocks, 0.05, 0.02},
                               {1000, 30, Damage::scattered, 0.05, 0.02},
                               {1000, 30, Damage::blocks, 0.4},
                               {1000, 30, Damage::scattered, 0.4},
                               {1000, 30, Damage::gaps, 0.05},
                               {1000, 30, Damage::gaps, 0.4},
                               {1000, 30, Damage::gap_blocks, 0.4}});
  return shapes;
}

template <class Scalar>
void add_pushes() {
  for (const Shape& shape : push_shapes()) {
    add_push<Norst<Scalar>>("norst", shape);
    add_push<Adaptive<Scalar>>("adaptive", shape);
  }
  // Settled, these run NORST's code, so a few shapes will do.
  for (const Shape& shape : {Shape{}, Shape{.damage = Damage::scattered}}) {
    add_push<Reprocs<Scalar>>("reprocs", shape);
    add_push<ReprocsCpca<Scalar>>("reprocs-cpca", shape);
    add_push<SimpleReprocs<Scalar>>("s-reprocs", shape);
  }
}

}  // namespace

void add_push_cases() {
  add_pushes<double>();
  add_pushes<float>();
}

}  // namespace reprocs::bench
