// Saves a tracker, and goes on from the saved state.
#include <iostream>
#include <sstream>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

int main() {
  const Eigen::MatrixXd frames =
      reprocs::sim::norst_stream(1, {.channels = 200, .frames = 501, .rank = 5, .changes = {}}).observed;
  reprocs::Adaptive<double> tracker(frames.rows());
  for (Eigen::Index t = 0; t < 500; ++t) tracker.push(frames.col(t));

  std::stringstream file;  // Or an std::fstream in binary mode.
  reprocs::save(tracker, file);
  auto resumed = reprocs::load<reprocs::Adaptive<double>>(file);

  const bool same = resumed.push(frames.col(500)).low_rank == tracker.push(frames.col(500)).low_rank;
  std::cout << file.str().size() << " bytes; the next frame is " << (same ? "identical" : "different") << '\n';
  return same ? 0 : 1;
}
