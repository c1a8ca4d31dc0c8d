// NORST with its ℓ1 step swapped for hard thresholding.
#include <iostream>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

struct HardThresholding {
  using Scalar = double;
  double threshold = 5;
  reprocs::FrameSplitter<double> splitter;  // Does the least squares, and fills in the results.

  void prepare(const reprocs::Model<double>& model) { splitter.prepare(model); }

  void recover(const reprocs::Model<double>& model, const reprocs::Frame<double>& frame, reprocs::Step<double>& step) {
    bool determined = splitter.start(model, frame, step);
    for (int round = 0; determined && round < 3; ++round) {
      Eigen::VectorXd misfit = (splitter.values() - step.low_rank).cwiseAbs();
      for (const Eigen::Index i : splitter.ignored()) misfit[i] = 0;
      step.support.clear();
      for (Eigen::Index i = 0; i < misfit.size(); ++i) {
        if (misfit[i] > threshold) step.support.push_back(i);
      }
      determined = splitter.refit(model, step);
    }
    splitter.finish(model, frame, step);
  }

  void remember(const reprocs::Model<double>& /*model*/, const reprocs::Step<double>& step) { splitter.remember(step); }
};

using Mine = reprocs::Tracker<HardThresholding, reprocs::ProjectedEnergy<double>, reprocs::RankSvd<double>>;

int main() {
  namespace sim = reprocs::sim;
  const sim::Stream stream = sim::norst_stream(1, {.channels = 200, .frames = 4000, .rank = 5, .changes = {1000}});
  Mine tracker(reprocs::model_from_basis<double>(stream.bases.front()), {.window = 200});
  for (const auto& frame : stream.observed.colwise()) tracker.push(frame);

  const double error = sim::subspace_error(tracker.basis(), stream.bases.back());
  std::cout << "subspace error " << error << '\n';
  return error < 1e-4 ? 0 : 1;
}
