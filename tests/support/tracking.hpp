#pragma once

#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

namespace reprocs::test {

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// Everything that a tracker said about a stream, in double.
struct Outcome {
  Matrix<double> low_rank;
  Matrix<double> sparse;
  Matrix<double> cleaned;
  std::vector<Status> statuses;
  IndexList changes;  ///< Where each was reported.
  IndexList beginnings;
  std::vector<std::pair<Index, IndexList>> absorptions;

  /// Over the frames from `first` on.
  [[nodiscard]] double error(const Matrix<double>& truth, Index first) const {
    return sim::relative_error(low_rank.rightCols(low_rank.cols() - first), truth.rightCols(truth.cols() - first));
  }

  [[nodiscard]] double support_f1(const Matrix<double>& truth, Index first) const {
    return sim::support_f1(sparse.rightCols(sparse.cols() - first), truth.rightCols(truth.cols() - first));
  }

  [[nodiscard]] double share_flagged(Index first) const {
    const Index frames = sparse.cols() - first;
    return detail::real((sparse.rightCols(frames).array() != 0).count()) / detail::real(frames * sparse.rows());
  }

  template <class Scalar>
  void add(const Step<Scalar>& step) {
    const Index t = detail::count(statuses);
    low_rank.col(t) = step.low_rank.template cast<double>();
    sparse.col(t) = step.sparse.template cast<double>();
    cleaned.col(t) = step.cleaned.template cast<double>();
    statuses.push_back(step.status);
    if (!step.absorbed.empty()) absorptions.emplace_back(t, step.absorbed);
    if (!step.change_detected) return;
    changes.push_back(t);
    beginnings.push_back(step.change_began);
  }
};

inline Outcome outcome_for(const Matrix<double>& frames) { return {frames, frames, frames, {}, {}, {}, {}}; }

/// Runs the frames through a HoldBack or a Smoother.
template <template <class...> class Feeder = HoldBack, class TrackerType>
Outcome run(TrackerType& tracker, const Matrix<double>& frames) {
  using Scalar = typename TrackerType::Scalar;
  Outcome outcome = outcome_for(frames);
  const auto add = [&outcome](const VectorView<Scalar>& /*frame*/, const Step<Scalar>& step) { outcome.add(step); };
  Feeder<TrackerType> feeder(tracker);
  feeder.push(Matrix<Scalar>(frames.cast<Scalar>()), add);
  feeder.finish(add);
  EXPECT_EQ(detail::count(outcome.statuses), frames.cols());
  return outcome;
}

inline Matrix<double> spikes(Random& random, Index channels, Index frames, double rate = 0.03, double least = 20) {
  return sim::outliers(random, sim::bernoulli_support(random, channels, frames, rate), least, 2 * least,
                       sim::Signs::mixed);
}

/// One subspace throughout, with spikes.
inline sim::Stream steady_stream(std::uint64_t seed, Index channels = 80, Index rank = 4, Index frames = 1200) {
  Random random(seed);
  sim::Stream stream = sim::piecewise_stream(random, {sim::random_basis(random, channels, rank)}, {}, frames);
  stream.add_outliers(spikes(random, channels, frames));
  return stream;
}

inline constexpr Index change_frame = 610;

/// With spikes, and at change_frame one direction turns: a change that every tracker's model allows.
inline sim::Stream changing_stream(std::uint64_t seed, Index frames = 2400, Index channels = 80, Index rank = 4) {
  Random random(seed);
  const Matrix<double> before = sim::random_basis(random, channels, rank);
  sim::Stream stream =
      sim::piecewise_stream(random, {before, sim::turned_direction(random, before, 0, 0.5)}, {change_frame}, frames);
  stream.add_outliers(spikes(random, channels, frames));
  return stream;
}

template <class Object>
std::string saved(const Object& object) {
  std::ostringstream stream;
  save(object, stream);
  return stream.str();
}

template <class Object>
Object loaded(const std::string& bytes) {
  std::istringstream stream(bytes);
  return load<Object>(stream);
}

template <class Error>
auto throws_saying(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

template <class Scalar>
constexpr double tolerance(double for_double, double for_float) {
  return sizeof(Scalar) == 4 ? for_float : for_double;
}

}  // namespace reprocs::test
