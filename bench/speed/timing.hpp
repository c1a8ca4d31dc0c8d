#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <functional>
#include <limits>
#include <string>

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <reprocs/core/types.hpp>

namespace reprocs::bench {

/// This thread's processor time, which other programs disturb less than they do the clock.
inline double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

inline double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Work>
double seconds_for(const Work& work, double (*clock)() = cpu_seconds) {
  const double start = clock();
  work();
  return clock() - start;
}

/// The least time of each of two jobs, which are run in turns so that both meet the same machine.
template <class First, class Second>
std::pair<double, double> best_of_turns(int turns, const First& first, const Second& second,
                                        double (*clock)() = cpu_seconds) {
  std::pair best{std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
  for (int turn = 0; turn < turns; ++turn) {
    best.first = std::min(best.first, seconds_for(first, clock));
    best.second = std::min(best.second, seconds_for(second, clock));
  }
  return best;
}

/// The floor, a = Pᵀy then y - Pa, for `count` frames taken in turn from the columns of `frames`.
template <class Scalar>
void run_floor(const Matrix<Scalar>& basis, const MatrixView<Scalar>& frames, Index count) {
  Vector<Scalar> coefficients(basis.cols());
  Vector<Scalar> residual(basis.rows());
  for (Index t = 0, column = 0; t < count; ++t, column = column + 1 < frames.cols() ? column + 1 : 0) {
    coefficients.noalias() = basis.transpose() * frames.col(column);
    residual = frames.col(column);
    residual.noalias() -= basis * coefficients;
    benchmark::DoNotOptimize(residual.data());
    benchmark::ClobberMemory();
  }
}

/// The most that resident memory has grown since this was made (Linux).
class PeakMemory {
 public:
  PeakMemory() {
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";
    start_ = peak_kilobytes();
  }

  [[nodiscard]] double megabytes() const { return (peak_kilobytes() - start_) / 1024; }

 private:
  static double peak_kilobytes() {
    std::ifstream status("/proc/self/status");
    double kilobytes = 0;
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> kilobytes;
    }
    return kilobytes;
  }

  double start_ = 0;
};

/// Registers a case that times itself, once, and reports through counters.
inline void add_case(const std::string& name, std::function<void(benchmark::UserCounters&)> measure) {
  benchmark::RegisterBenchmark(name.c_str(), [measure = std::move(measure)](benchmark::State& state) {
    while (state.KeepRunning()) measure(state.counters);
  })->Iterations(1);
}

}  // namespace reprocs::bench
