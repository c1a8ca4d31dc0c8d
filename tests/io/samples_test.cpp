// States that earlier releases saved must open and go on.
#include "tests/support/samples.hpp"

#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

template <class TrackerType>
void expect_sample_resumes(const std::string& name, const typename TrackerType::Options& options) {
  constexpr Index saved_frames = 260;
  const sim::Stream stream = steady_stream(1, 20, 2, 400);
  const auto make = [&] {
    TrackerType tracker(stream.channels(), options);
    run(tracker, stream.observed.leftCols(saved_frames));
    return saved(tracker);
  };
  for (const std::string& bytes : stored_samples(name, make)) {
    SCOPED_TRACE(name);
    auto tracker = loaded<TrackerType>(bytes);
    EXPECT_EQ(tracker.frames(), saved_frames);
    EXPECT_LT(sim::subspace_error(tracker.basis(), stream.bases[0]), 1e-3);
    const Outcome outcome = run(tracker, stream.observed.rightCols(stream.frames() - saved_frames));
    EXPECT_LT(outcome.error(stream.low_rank.rightCols(stream.frames() - saved_frames), 0), 1e-3);
    EXPECT_THAT(outcome.changes, testing::IsEmpty());
  }
}

TEST(StoredSamples, OfEveryTrackerResume) {
  expect_sample_resumes<Adaptive<float>>("adaptive-float", {});
  expect_sample_resumes<Norst<double>>("norst-double", {.window = 40});
  expect_sample_resumes<Reprocs<float>>("reprocs-float", {.window = 40});
  expect_sample_resumes<ReprocsCpca<float>>("reprocs-cpca-float", {.window = 40});
  expect_sample_resumes<SimpleReprocs<float>>("s-reprocs-float", {.window = 40});
}

}  // namespace
}  // namespace reprocs::test
