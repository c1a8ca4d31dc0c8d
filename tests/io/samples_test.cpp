// States that earlier releases saved must open and go on.
#include "tests/support/samples.hpp"

#include "tests/io/sample_stream.hpp"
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

/// `fresh` has the options that the sample was made with.
template <class TrackerType>
void expect_cut_resumes(const std::string& name, TrackerType fresh, Index cut, Phase phase) {
  const sim::Stream stream = sample_stream();
  const Index rest = stream.frames() - cut;
  fresh.push_block(stream.observed.leftCols(cut).cast<typename TrackerType::Scalar>(), [](const auto&, const auto&) {});
  for (const std::string& bytes : stored_samples(name, [&] { return saved(fresh); })) {
    SCOPED_TRACE(name);
    auto tracker = loaded<TrackerType>(bytes);
    EXPECT_EQ(tracker.frames(), cut);
    EXPECT_EQ(tracker.phase(), phase);
    EXPECT_EQ(tracker.window().history().size(), fresh.window().history().size());
    const Outcome outcome = run(tracker, stream.observed.rightCols(rest));
    EXPECT_EQ(outcome.changes.size(), cut < sample_change ? 1U : 0U);
    EXPECT_GT(outcome.support_f1(stream.sparse.rightCols(rest), 0), 0.98);
    EXPECT_LT(outcome.error(stream.low_rank.rightCols(rest), rest - 200), 6e-4);  // The noise alone leaves 3e-4.
  }
}

TEST(StoredSamples, CutInEveryPhaseResume) {
  const Adaptive<float> adaptive(24, {.sensitivity = 0.9, .patience = 700});
  expect_cut_resumes("adaptive-float-warming-up", adaptive, 45, Phase::warming_up);
  expect_cut_resumes("adaptive-float-updating", adaptive, 447, Phase::updating);
  expect_cut_resumes("adaptive-float-resting", adaptive, 903, Phase::detecting);
  const auto expect_both = [](const std::string& name, const auto& tracker) {
    expect_cut_resumes(name + "-warming-up", tracker, 45, Phase::warming_up);
    expect_cut_resumes(name + "-updating", tracker, 487, Phase::updating);
  };
  const PaperOptions options{.train = 60, .window = 40, .steps = 4};
  expect_both("norst-double", Norst<double>(24, options));
  expect_both("reprocs-float", Reprocs<float>(24, options));
  expect_both("reprocs-cpca-float", ReprocsCpca<float>(24, options));
  expect_both("s-reprocs-float", SimpleReprocs<float>(24, options));
  expect_cut_resumes("reprocs-cpca-float-clustering", ReprocsCpca<float>(24, options), 635, Phase::refining);
  expect_cut_resumes("s-reprocs-float-refining", SimpleReprocs<float>(24, options), 595, Phase::refining);
}

TEST(StoredSamples, WithAUsersOwnPolicyResume) {
  expect_cut_resumes("own-policies-updating", own_mix(), 487, Phase::updating);
  const auto tracker = loaded<OwnMix>(stored_samples("own-policies-updating", [] { return saved(own_mix()); }).front());
  EXPECT_EQ(tracker.detector().windows, 9);
  EXPECT_EQ(tracker.detector().label, "mine");
}

}  // namespace
}  // namespace reprocs::test
