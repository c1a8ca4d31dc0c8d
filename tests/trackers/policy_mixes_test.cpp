#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

template <class Recovery, class Detector, class Update, class Start>
void expect_mix_tracks(const Detector& detector, const TrackerOptions& options) {
  using Mix = Tracker<Recovery, Detector, Update, Start>;
  SCOPED_TRACE(Mix::kind());
  const sim::Stream stream = changing_stream(1);
  Mix tracker(stream.channels(), Start{}, options, {}, detector);
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_EQ(outcome.changes.size(), 1U);
  EXPECT_LT(outcome.error(stream.low_rank, 2200), 1e-5);
}

template <class Recovery, class Detector>
void expect_every_update_tracks(const Detector& detector) {
  using Training = TrainingStart<double>;
  expect_mix_tracks<Recovery, Detector, RankSvd<double>, Training>(detector, {});
  expect_mix_tracks<Recovery, Detector, ProjectionPca<double>, Training>(detector, {});
  expect_mix_tracks<Recovery, Detector, Then<RankSvd<double>, ClusterPca<double>>, Training>(detector, {});
  expect_mix_tracks<Recovery, Detector, Refit<double>, ColdStart<double>>(detector, {.window = 25, .history = 200});
}

template <class Recovery>
void expect_every_detector_tracks() {
  expect_every_update_tracks<Recovery>(ProjectedEnergy<double>{});
  expect_every_update_tracks<Recovery>(ResidualScale<double>{});
  expect_every_update_tracks<Recovery>(KnownTimes<double>({change_frame}));
}

TEST(PolicyMixes, WithL1Recovery) { expect_every_detector_tracks<L1Recovery<double>>(); }

TEST(PolicyMixes, WithSelfScaledRecovery) { expect_every_detector_tracks<SelfScaledRecovery<double>>(); }

TEST(PolicyMixes, KnownTimesStartAWindowAtEachChange) {
  const sim::Stream stream = changing_stream(2, 800);
  Tracker<L1Recovery<double>, KnownTimes<double>, RankSvd<double>> tracker(
      model_from_basis<double>(stream.bases[0]), {.window = 100}, {}, KnownTimes<double>({change_frame}));
  for (Index t = 0; t < change_frame + 99; ++t)
    ASSERT_EQ(tracker.push(stream.observed.col(t)).change_detected, t == change_frame);
  EXPECT_LT(sim::subspace_error(tracker.basis(), stream.bases[0]), 1e-14);
  tracker.push(stream.observed.col(change_frame + 99));
  EXPECT_LT(sim::subspace_error(tracker.basis(), stream.bases[1]), 0.1);
}

TEST(PolicyMixes, SizesThatCannotWorkAreRefusedBeforeTheFirstModel) {
  const sim::Stream stream = steady_stream(3, 80, 12, 200);
  Norst<double> narrow(80, {.window = 10});
  EXPECT_THAT([&] { run(narrow, stream.observed); }, throws_saying<InvalidOption>("window is 10"));
  EXPECT_FALSE(narrow.ready());

  using Mix = Tracker<L1Recovery<double>, ProjectedEnergy<double>, Refit<double>>;
  Model<double> model = model_from_basis<double>(stream.bases[0]);
  EXPECT_THAT([&] { const Mix mix(model); }, throws_saying<InvalidOption>("history is 0"));
  model.scale.setOnes(80);
  EXPECT_THAT([&] { const Mix mix(model, {.history = 400}); }, throws_saying<InvalidInput>("the model's scale"));
}

struct FailingDetector {
  using Scalar = double;
  static std::optional<Change> inspect(const Model<double>& /*model*/, const Window<double>& /*window*/) {
    throw std::runtime_error("failed");
  }
};

TEST(PolicyMixes, APolicyThatThrowsCostsOneWindow) {
  const sim::Stream stream = steady_stream(4, 80, 4, 25);
  Tracker<L1Recovery<double>, FailingDetector, RankSvd<double>> tracker(model_from_basis<double>(stream.bases[0]),
                                                                        {.window = 20});
  for (Index t = 0; t < 19; ++t) tracker.push(stream.observed.col(t));
  EXPECT_THROW(tracker.push(stream.observed.col(19)), std::runtime_error);
  EXPECT_LT(sim::relative_error(tracker.push(stream.observed.col(20)).low_rank, stream.low_rank.col(20)), 1e-10);
  EXPECT_EQ(tracker.window().size(), 1);
}

TEST(PolicyMixes, TheSmootherFollowsAModelThatGainsAScale) {
  const sim::Stream stream = changing_stream(5, 1200);
  Tracker<SelfScaledRecovery<double>, ResidualScale<double>, Refit<double>, TrainingStart<double>> tracker(
      80, TrainingStart<double>{}, {.window = 25, .history = 200});
  EXPECT_LT(run<Smoother>(tracker, stream.observed).error(stream.low_rank, change_frame), 1e-6);
}

struct NotAPolicy {
  using Scalar = double;
};
static_assert(!RecoveryPolicy<NotAPolicy> && !DetectorPolicy<NotAPolicy> && !UpdatePolicy<NotAPolicy> &&
              !StartPolicy<NotAPolicy>);

}  // namespace
}  // namespace reprocs::test
