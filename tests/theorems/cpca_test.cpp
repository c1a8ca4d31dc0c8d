// Theorems 2.7 and 2.13 of the ReProCS-cPCA paper and their corollaries, on streams that meet their assumptions: three
// clusters of variances, weak new directions, and a small object that keeps moving.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "record.hpp"

namespace reprocs::theorems {
namespace {

class CpcaTheorem : public testing::TestWithParam<int> {
 protected:
  static constexpr Index window = 100;
  static constexpr Index steps = 8;
  static constexpr Index period = (2 + steps + 4) * window;  // Detection, K steps, clustering, three clusters.
  static constexpr double epsilon = 1e-5;

  /// ξ = √r_new γ_new, and ω = 7ξ.
  PaperOptions options{.rank = 12,
                       .train = 200,
                       .window = window,
                       .steps = steps,
                       .threshold = 7 * std::numbers::sqrt2,
                       .noise_bound = std::numbers::sqrt2};

  static sim::Stream stream_with(const IndexList& changes, Index added = 2, Index removed = 2) {
    return sim::cpca_stream(static_cast<std::uint64_t>(GetParam()), {.channels = 128,
                                                                     .frames = changes.back() + period + window,
                                                                     .changes = changes,
                                                                     .clusters = {{3, 100}, {4, 10}, {5, 1}},
                                                                     .added = added,
                                                                     .removed = removed,
                                                                     .object_size = 4,
                                                                     .dwell = 2});
  }

  /// The changes fall at ever different places in their windows.
  static IndexList spaced_changes(Index count) {
    IndexList changes;
    for (Index j = 0; j < count; ++j) changes.push_back(450 + j * (period + 37));
    return changes;
  }

  static void expect_accurate(const Record& record, const sim::Stream& stream) {
    EXPECT_EQ(sim::support_f1(record.sparse, stream.sparse), 1);
    EXPECT_TRUE(detected_in_time(record, stream, window));
    EXPECT_LE(record.errors.tail(window).maxCoeff(), epsilon);
  }

  /// The theorems' K is the number of times that 0.2 must be multiplied to reach ε.
  static void expect_geometric_decay(const Record& record) {
    for (const Index detection : record.detections) {
      for (Index k = 1; k <= steps; ++k) {
        EXPECT_LE(record.errors[detection + k * window], std::pow(0.2, k)) << "at " << detection << ", step " << k;
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, CpcaTheorem, testing::Range(0, 3));

TEST_P(CpcaTheorem, FindsTheNewDirectionsAndTheClusters) {
  const sim::Stream stream = stream_with(spaced_changes(3), 2, 1);
  ReprocsCpca<double> tracker(stream.observed.leftCols(200), options);
  Index finished = 0;
  Phase phase = tracker.phase();
  const Record record = track(tracker, stream, [&](Index /*frame*/, const Step<double>& /*step*/) {
    if (std::exchange(phase, tracker.phase()) == Phase::detecting || phase != Phase::detecting) return;
    ++finished;
    EXPECT_EQ(tracker.update().first().new_directions(), std::vector<Index>(steps, 2));
    EXPECT_THAT(tracker.update().second().clusters(), testing::ElementsAre(3, 4, 5 + finished));
    EXPECT_EQ(tracker.rank(), 12 + finished);
  });
  EXPECT_EQ(finished, 3);
  expect_accurate(record, stream);
  expect_geometric_decay(record);
  EXPECT_LE((record.sparse - stream.sparse).colwise().norm().maxCoeff(), 1.34 * std::numbers::sqrt2);
}

TEST_P(CpcaTheorem, TheRankStaysBoundedOverTwentyChanges) {
  const sim::Stream stream = stream_with(spaced_changes(20));
  ReprocsCpca<double> tracker(stream.observed.leftCols(200), options);
  const Record record = track(tracker, stream, [&](Index frame, const Step<double>& /*step*/) {
    ASSERT_LE(tracker.rank(), tracker.phase() == Phase::detecting ? 12 : 14) << frame;
  });
  expect_accurate(record, stream);
  for (const Index change : stream.changes) EXPECT_LE(record.errors[change - 1], epsilon) << change;
}

TEST_P(CpcaTheorem, AChangeInAnyWindowOfTheClusterPhaseIsNotLost) {
  const Index cluster_phase = 500 + steps * window;
  for (const Index offset : {10, 95, 150, 199, 250, 310, 395}) {
    SCOPED_TRACE(offset);
    const sim::Stream stream = stream_with({410, cluster_phase + offset});
    ReprocsCpca<double> tracker(stream.observed.leftCols(200), options);
    const Record record = track(tracker, stream, [&](Index frame, const Step<double>& /*step*/) {
      ASSERT_TRUE(frame + 1 != stream.changes[1] || tracker.phase() == Phase::refining);
    });
    expect_accurate(record, stream);
    EXPECT_EQ(tracker.rank(), 12);
  }
}

TEST_P(CpcaTheorem, WithoutDeletionTheRankGrowsByTheNewDirections) {
  const sim::Stream stream = stream_with(spaced_changes(3), 3, 3);
  options.noise_bound = std::numbers::sqrt3;
  Reprocs<double> tracker(stream.observed.leftCols(200), options);
  const Record record = track(tracker, stream);
  expect_accurate(record, stream);
  expect_geometric_decay(record);
  EXPECT_EQ(tracker.update().new_directions(), std::vector<Index>(steps, 3));
  EXPECT_EQ(tracker.rank(), 12 + 3 * 3);
}

TEST_P(CpcaTheorem, ReachingTheCapOnTheRankIsReported) {
  const sim::Stream stream = stream_with(spaced_changes(2));
  options.max_rank = 15;
  Reprocs<double> tracker(stream.observed.leftCols(200), options);
  track(tracker, stream, [&](Index frame, const Step<double>& step) {
    ASSERT_LE(tracker.rank(), 15);
    ASSERT_TRUE(frame >= stream.changes[1] || step.status == Status::ok) << frame;
    ASSERT_TRUE(frame < stream.changes[1] + period || step.status == Status::rank_capped) << frame;
  });
  EXPECT_EQ(tracker.rank(), 15);
}

TEST_P(CpcaTheorem, OfflineEveryFrameIsWithinEpsilon) {
  const sim::Stream stream = stream_with(spaced_changes(3));
  EXPECT_LE((smoothed(ReprocsCpca<double>(128, options), stream) - stream.low_rank).colwise().norm().maxCoeff(),
            epsilon);
}

// Section VIII-A's rules take the place of every parameter.
TEST_P(CpcaTheorem, HoldsWithTheAutomaticParameters) {
  const sim::Stream stream = stream_with({450, 2537, 4674});
  for (const ThresholdRule rule : {ThresholdRule::smallest_outlier, ThresholdRule::noise_bound}) {
    SCOPED_TRACE(static_cast<int>(rule));
    ReprocsCpca<double> tracker(stream.observed.leftCols(200), {.rule = rule});
    const Record record = track(tracker, stream);
    expect_accurate(record, stream);
    EXPECT_THAT(tracker.update().second().clusters(), testing::ElementsAre(3, 4, 5));
  }
}

}  // namespace
}  // namespace reprocs::theorems
