#pragma once

// What the stored samples were made from. It must never change.
#include <optional>
#include <string>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

namespace reprocs::test {

inline constexpr Index sample_change = 400;

/// 24 channels of rank 2 with spikes and a little noise. One direction turns at sample_change.
inline sim::Stream sample_stream() {
  Random random(1);
  const Matrix<double> before = sim::random_basis(random, 24, 2);
  const Matrix<double> after = sim::turned_direction(random, before, 0, 0.5);
  sim::Stream stream = sim::piecewise_stream(random, {before, after}, {sample_change}, 1400);
  const auto support = sim::bernoulli_support(random, 24, 1400, 0.01);
  stream.add_outliers(sim::outliers(random, support, 30, 60, sim::Signs::mixed));
  stream.observed = sim::with_noise(random, stream.observed, 0.001);
  return stream;
}

/// A user's policy, with unnamed fields, that holds one of the library's.
struct CountingDetector {
  using Scalar = double;

  std::optional<Change> inspect(const Model<double>& model, const Window<double>& window) {
    ++windows;
    return inner.inspect(model, window);
  }

  static std::string kind() { return "counting"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(windows, inner, label);
  }

  int windows = 0;
  ProjectedEnergy<double> inner;
  std::optional<std::string> label;
};

using OwnMix =
    Tracker<L1Recovery<double>, CountingDetector, Then<RankSvd<double>, ClusterPca<double>>, TrainingStart<double>>;

inline OwnMix own_mix() { return {24, TrainingStart<double>({.frames = 60}), {.window = 40}, {}, {0, {}, "mine"}}; }

}  // namespace reprocs::test
