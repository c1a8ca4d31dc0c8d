// NORST with its r-SVD swapped for one step of the power method per window.
#include <iostream>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

struct PowerSteps {
  using Scalar = double;
  using Model = reprocs::Model<double>;
  using Window = reprocs::Window<double>;
  static constexpr bool keeps_mean = true;  // It turns the basis alone, so a start that estimates a mean is refused.
  int steps_left = 0;

  void begin(Model& /*model*/, const Window& /*window*/, const reprocs::Change& /*change*/) { steps_left = 10; }

  reprocs::Progress advance(Model& model, const Window& window) {
    const Eigen::MatrixXd cleaned = model.basis * window.coefficients() + window.residuals();
    reprocs::set_subspace(model, cleaned * window.coefficients().transpose(), window);
    return --steps_left > 0 ? reprocs::Progress::more : reprocs::Progress::done;
  }

  static bool rest(Model& /*model*/, const Window& /*window*/, reprocs::News& /*news*/) { return false; }
};

using Mine = reprocs::Tracker<reprocs::L1Recovery<double>, reprocs::ProjectedEnergy<double>, PowerSteps>;

int main() {
  namespace sim = reprocs::sim;
  const sim::Stream stream = sim::norst_stream(1, {.channels = 200, .frames = 4000, .rank = 5, .changes = {1000}});
  Mine tracker(reprocs::model_from_basis<double>(stream.bases.front()), {.window = 200});
  for (const auto& frame : stream.observed.colwise()) tracker.push(frame);

  const double error = sim::subspace_error(tracker.basis(), stream.bases.back());
  std::cout << "subspace error " << error << '\n';
  return error < 1e-4 ? 0 : 1;
}
