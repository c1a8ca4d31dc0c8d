#include "spike.hpp"

reprocs::IndexList outliers_of_spiked_frame(reprocs::Index spiked_channel) {
  constexpr reprocs::Index channels = 64;
  const Eigen::MatrixXd basis = Eigen::VectorXd::Ones(channels).normalized();
  auto tracker = reprocs::Norst<double>::from_basis(basis, {.threshold = 1.0, .noise_bound = 0.1});

  Eigen::VectorXd frame = Eigen::VectorXd::Constant(channels, 3.0);
  frame[spiked_channel] += 10.0;
  return tracker.push(frame).support;
}
