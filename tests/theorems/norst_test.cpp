// Theorem 2.1 of the NORST paper, its Remark 2.2 and its corollary for missing data, on streams that meet their
// assumptions: a dense basis that turns slowly, large outliers, and few of them in any one channel.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <gtest/gtest.h>

#include "record.hpp"

namespace reprocs::theorems {
namespace {

class NorstTheorem : public testing::TestWithParam<int> {
 protected:
  static constexpr Index channels = 200;
  static constexpr Index rank = 5;
  static constexpr Index window = 100;
  static constexpr Index steps = 8;
  static constexpr Index frames = 3600;
  static constexpr double decay = 0.3;
  static constexpr double epsilon = 1e-5;  // Above decay^steps times the size of a change, about 0.045.

  /// ω = x_min / 2 and ξ = x_min / 15.
  PaperOptions options{
      .rank = rank, .train = 100, .window = window, .steps = steps, .threshold = 5, .noise_bound = 10.0 / 15};
  Random random{static_cast<std::uint64_t>(GetParam())};

  /// One change is early in a window and the other is its last frame.
  sim::Stream clean_stream() {
    return sim::norst_stream(random.bits(), {.channels = channels,
                                             .frames = frames,
                                             .rank = rank,
                                             .changes = {1130, 2399},
                                             .rotation = 2e-3,
                                             .outliers = sim::Outliers::none});
  }

  /// 5% of the entries: a moving object for even seeds, and scattered for odd ones.
  sim::Support support() {
    return GetParam() % 2 == 0 ? sim::moving_object_support(channels, frames, 10, 1, 20)
                               : sim::bernoulli_support(random, channels, frames, 0.05);
  }

  sim::Stream with_outliers(sim::Stream stream) {
    stream.add_outliers(sim::outliers(random, support(), 10, 20));
    return stream;
  }

  [[nodiscard]] Norst<double> trained(const sim::Stream& stream) const {
    return Norst<double>(stream.observed.leftCols(*options.train), options);
  }

  /// SE ≤ 0.3^k (ε + Δ) after the k-th update, and SE ≤ ε from the last until the next change.
  static void expect_geometric_decay(const Record& record, const sim::Stream& stream, Index idle_windows = 0) {
    ASSERT_TRUE(detected_in_time(record, stream, window));
    for (std::size_t j = 0; j < stream.changes.size(); ++j) {
      const double change = sim::subspace_error(stream.bases[j], stream.bases[j + 1]);
      for (Index k = 0; k <= steps; ++k) {
        EXPECT_LE(record.errors[record.detections[j] + k * window], std::pow(decay, k) * (epsilon + change))
            << "change " << j << ", update " << k;
      }
      const Index settled = record.detections[j] + (steps + idle_windows) * window;
      const Index end = j + 1 < stream.changes.size() ? stream.changes[j + 1] : frames;
      EXPECT_LE(record.errors.segment(settled, end - settled).maxCoeff(), epsilon) << "change " << j;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, NorstTheorem, testing::Range(0, 4));

TEST_P(NorstTheorem, SupportsAreExactAndTheErrorDecaysGeometrically) {
  const sim::Stream stream = with_outliers(clean_stream());
  Norst<double> tracker = trained(stream);
  const Record record = track(tracker, stream);
  EXPECT_EQ(sim::support_f1(record.sparse, stream.sparse), 1);
  expect_geometric_decay(record, stream);
  EXPECT_TRUE((frame_errors(record.cleaned, stream).array() <= 1.2 * (record.errors.array() + epsilon)).all());
}

TEST_P(NorstTheorem, ACoarseStartIsEnough) {
  const sim::Stream stream = with_outliers(clean_stream());
  Norst<double> tracker = Norst<double>::from_basis(sim::rotated_basis(random, stream.bases[0], 3e-3), options);
  const Record record = track(tracker, stream);
  EXPECT_EQ(sim::support_f1(record.sparse, stream.sparse), 1);
  EXPECT_GT(record.errors[0], 0.05);
  EXPECT_LE(record.errors[steps * window], epsilon);
  expect_geometric_decay(record, stream);
}

TEST_P(NorstTheorem, OfflineEveryFrameIsWithinEpsilon) {
  const sim::Stream stream = with_outliers(clean_stream());
  EXPECT_LE(frame_errors(smoothed(Norst<double>(channels, options), stream), stream).maxCoeff(), epsilon);
}

TEST_P(NorstTheorem, SmallNoiseChangesNothing) {
  sim::Stream stream = with_outliers(clean_stream());
  stream.observed = sim::with_noise(random, stream.observed, epsilon / 20);
  Norst<double> tracker = trained(stream);
  const Record record = track(tracker, stream);
  EXPECT_EQ(sim::support_f1(record.sparse, stream.sparse), 1);
  expect_geometric_decay(record, stream);
}

// Remark 2.2: the small outliers may be as large as the subspace error of their time allows.
TEST_P(NorstTheorem, LargeOutliersAreFoundExactlyAmongVerySmallOnes) {
  sim::Stream stream = with_outliers(clean_stream());
  const Matrix<double> large = stream.sparse;
  const sim::Support elsewhere = sim::bernoulli_support(random, channels, frames, 0.05) && large.array() == 0;
  Matrix<double> small = sim::outliers(random, elsewhere, 0, epsilon / 3, sim::Signs::mixed);
  for (const Index change : stream.changes) small.middleCols(change, window) *= 0.02 / epsilon;
  stream.add_outliers(small);
  Norst<double> tracker = trained(stream);
  const Record record = track(tracker, stream);
  EXPECT_EQ(sim::support_f1(record.sparse.rightCols(frames - 100), large.rightCols(frames - 100)), 1);
  expect_geometric_decay(record, stream);
}

TEST_P(NorstTheorem, SimpleReprocsFollowsOneDirectionAtATime) {
  std::vector<Matrix<double>> bases{sim::random_basis(random, channels, rank)};
  for (const Index column : {0, 3}) bases.push_back(sim::turned_direction(random, bases.back(), column, 0.1));
  const sim::Stream stream = with_outliers(sim::piecewise_stream(random, bases, {1130, 2399}, frames));
  SimpleReprocs<double> tracker(stream.observed.leftCols(100), options);
  const Record record = track(tracker, stream, [&](Index /*frame*/, const Step<double>& /*step*/) {
    ASSERT_LE(tracker.rank(), tracker.phase() == Phase::detecting ? rank : rank + 1);
  });
  EXPECT_EQ(sim::support_f1(record.sparse, stream.sparse), 1);
  expect_geometric_decay(record, stream, 1);
  EXPECT_EQ(tracker.rank(), rank);
}

TEST_P(NorstTheorem, MissingEntriesAreTrackedThroughAmongOutliers) {
  sim::Stream stream = with_outliers(clean_stream());
  stream.observed = sim::with_gaps(random, stream.observed, 0.05);
  stream.sparse = stream.observed.array().isNaN().select(0, stream.sparse);
  Norst<double> tracker = trained(stream);
  const Record record = track(tracker, stream);
  EXPECT_EQ(sim::support_f1(record.sparse, stream.sparse), 1);
  expect_geometric_decay(record, stream);
  EXPECT_TRUE((frame_errors(record.cleaned, stream).array() <= 1.2 * (record.errors.array() + epsilon)).all());
}

TEST_P(NorstTheorem, WithoutOutliersAMatrixIsCompletedFromARandomStart) {
  sim::Stream stream = clean_stream();
  stream.observed = support().select(std::numeric_limits<double>::quiet_NaN(), stream.observed);
  options.train.reset();
  options.start = StartMethod::random;
  options.threshold = PaperOptions::no_outliers;
  Norst<double> tracker(channels, options);
  const Record record = track(tracker, stream);
  EXPECT_GT(record.errors[0], 0.99);
  EXPECT_LE(record.errors[steps * window], epsilon);
  EXPECT_TRUE(record.sparse.isZero(0));
  expect_geometric_decay(record, stream);
  EXPECT_LE(frame_errors(smoothed(Norst<double>(channels, options), stream), stream).maxCoeff(), epsilon);
}

}  // namespace
}  // namespace reprocs::theorems
