// Every figure is a ratio to the floor (a = Pᵀy; y - Pa) or to a peer, timed in turns in the same run.
#include <cstdio>
#include <vector>

#include <benchmark/benchmark.h>

#include "workload.hpp"

namespace {

/// One line per case, holding only its counters.
class CounterReporter : public benchmark::ConsoleReporter {
 public:
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      std::printf("%-58s", run.run_name.function_name.c_str());
      for (const auto& [name, counter] : run.counters) std::printf(" %s %-8.3g", name.c_str(), counter.value);
      std::printf("\n");
      std::fflush(stdout);
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  reprocs::bench::add_paper_stream_cases();
  reprocs::bench::add_push_cases();
  reprocs::bench::add_batch_cases();
  reprocs::bench::add_large_cases();
  CounterReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
