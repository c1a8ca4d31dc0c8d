// Splits a whole matrix that has outliers and gaps.
#include <iostream>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

int main() {
  namespace sim = reprocs::sim;
  const sim::Stream stream = sim::norst_stream(1, {.channels = 200, .frames = 2000, .rank = 5, .changes = {1000}});
  reprocs::Random random(1);
  const Eigen::MatrixXd matrix = sim::with_gaps(random, stream.observed, 0.2);  // NaN marks a gap.

  const auto parts = reprocs::decompose(matrix);

  const double error = sim::relative_error(parts.low_rank, stream.low_rank);
  std::cout << "rank " << parts.basis.cols() << ", error " << error << '\n';
  return error < 1e-8 ? 0 : 1;
}
