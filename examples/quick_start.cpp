// Splits a stream as it arrives, and says when its subspace changes.
#include <iostream>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

int main() {
  const reprocs::sim::Stream stream =
      reprocs::sim::norst_stream(1, {.channels = 200, .frames = 2000, .rank = 5, .changes = {1000}, .rotation = 0.01});

  reprocs::Adaptive<double> tracker(stream.channels());
  std::size_t outliers = 0;
  for (const auto& frame : stream.observed.colwise()) {
    const auto& step = tracker.push(frame);
    outliers += step.support.size();
    if (step.change_detected) std::cout << "frame " << step.frame << ": changed at " << step.change_began << '\n';
  }
  std::cout << outliers << " outliers, rank " << tracker.rank() << '\n';
  return tracker.rank() == 5 ? 0 : 1;
}
