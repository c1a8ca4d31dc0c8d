// The block call against push(), and two threads against one.
#include "timing.hpp"
#include "workload.hpp"

namespace reprocs::bench {
namespace {

template <class TrackerType>
void add_block(const std::string& name, const Shape& shape) {
  using Scalar = typename TrackerType::Scalar;
  add_case("block/" + name + "/" + scalar_name<Scalar>() + "/" + shape.name(), [=](benchmark::UserCounters& counters) {
    Workload<Scalar> workload(shape);
    const Matrix<Scalar>& pool = workload.frames();
    auto tracker = workload.template settled<TrackerType>();
    const auto [pushes, blocks] = best_of_turns(
        shape.channels < 50'000 ? 15 : 2,
        [&] {
          for (Index t = 0; t < pool.cols(); ++t) tracker.push(pool.col(t));
        },
        [&] { tracker.push_block(pool, [](const auto& /*frame*/, const auto& /*step*/) {}); });
    counters["speed-up"] = pushes / blocks;
  });
}

/// Also gives the speed-up of a bare read of the basis, which is all that the memory allows.
template <class TrackerType>
void add_threads(const std::string& name, const Shape& shape) {
  using Scalar = typename TrackerType::Scalar;
  add_case("threads/" + name + "/" + scalar_name<Scalar>() + "/" + shape.name(),
           [=](benchmark::UserCounters& counters) {
             Workload<Scalar> workload(shape);
             auto alone = workload.template settled<TrackerType>(1);
             auto shared = workload.template settled<TrackerType>(2);
             const auto pushes = [&workload](TrackerType& tracker) {
               return [&] {
                 workload.play(workload.frames().cols(), [&](const VectorView<Scalar>& frame) { tracker.push(frame); });
               };
             };
             const auto [one, two] = best_of_turns(3, pushes(alone), pushes(shared), wall_seconds);
             counters["speed-up"] = one / two;

             const Matrix<Scalar>& basis = workload.basis();
             const auto reads = [&basis](int threads) {
               return [&basis, threads] {
                 detail::RowBlocks(basis.size(), threads).for_each([&](Index first, Index size) {
                   benchmark::DoNotOptimize(Eigen::Map<const Vector<Scalar>>(basis.data() + first, size).sum());
                 });
               };
             };
             const auto [read_alone, read_shared] = best_of_turns(20, reads(1), reads(2), wall_seconds);
             counters["~bare_read"] = read_alone / read_shared;
           });
}

}  // namespace

void add_large_cases() {
  for (const Shape& shape : {Shape{16, 2}, Shape{}, Shape{20'000, 30}, Shape{60'000, 30}, Shape{250'000, 30},
                             Shape{250'000, 30, Damage::scattered}, Shape{100'000, 60}}) {
    add_block<Norst<double>>("norst", shape);
    add_block<Adaptive<double>>("adaptive", shape);
  }
  add_block<Norst<float>>("norst", {400'000, 30});
  for (const Shape& shape : {Shape{100'000, 10}, Shape{100'000, 30}, Shape{250'000, 30, Damage::scattered}}) {
    add_threads<Norst<double>>("norst", shape);
    add_threads<Adaptive<double>>("adaptive", shape);
  }
}

}  // namespace reprocs::bench
