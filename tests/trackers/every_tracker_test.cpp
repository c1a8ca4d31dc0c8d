// What holds for every tracker, in both scalars, with no options.
#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

template <class TrackerType>
class EveryTracker : public testing::Test {
 protected:
  using Scalar = typename TrackerType::Scalar;
  static constexpr double accuracy = tolerance<Scalar>(1e-5, 1e-4);

  static Matrix<Scalar> frames_of(const Matrix<double>& frames) { return frames.cast<Scalar>(); }

  static TrackerType after(const Matrix<Scalar>& frames, Index count) {
    TrackerType tracker(frames.rows());
    for (Index t = 0; t < count; ++t) tracker.push(frames.col(t));
    return tracker;
  }
};

using AllTrackers =
    testing::Types<Norst<double>, Norst<float>, Reprocs<double>, Reprocs<float>, ReprocsCpca<double>,
                   ReprocsCpca<float>, SimpleReprocs<double>, SimpleReprocs<float>, Adaptive<double>, Adaptive<float>>;
TYPED_TEST_SUITE(EveryTracker, AllTrackers, );

TYPED_TEST(EveryTracker, ReportsAChangeOnceAndFollowsIt) {
  const sim::Stream stream = changing_stream(1);
  TypeParam tracker(stream.channels());
  const Outcome outcome = run(tracker, stream.observed);
  ASSERT_EQ(outcome.changes.size(), 1U);
  EXPECT_THAT(outcome.changes[0] - change_frame, testing::AllOf(testing::Ge(0), testing::Le(200)));
  EXPECT_NEAR(detail::real(outcome.beginnings[0]), change_frame, 10);
  EXPECT_LT(outcome.error(stream.low_rank, 2200), this->accuracy);
  EXPECT_GT(outcome.support_f1(stream.sparse, 0), 0.995);
  EXPECT_LT(sim::subspace_error(tracker.basis(), stream.bases[1]), this->accuracy);
  EXPECT_LT(sim::relative_error(outcome.cleaned + outcome.sparse, stream.observed), 1e-6);
}

TYPED_TEST(EveryTracker, FillsGapsAmongOutliers) {
  Random random(2);
  const sim::Stream stream = changing_stream(2);
  const Matrix<double> holed = sim::with_gaps(random, stream.observed, 0.1);
  TypeParam tracker(stream.channels());
  const Outcome outcome = run(tracker, holed);
  EXPECT_LT(outcome.error(stream.low_rank, 2200), 10 * this->accuracy);
  EXPECT_TRUE((holed.array() == holed.array() || outcome.sparse.array() == 0).all());
}

TYPED_TEST(EveryTracker, TakesAPartOfItsOwnStepAsAFrame) {
  using Real = typename TypeParam::Scalar;
  const Matrix<Real> frames = this->frames_of(steady_stream(2, 80, 4, 301).observed);
  for (const auto part : {&Step<Real>::low_rank, &Step<Real>::sparse, &Step<Real>::cleaned}) {
    TypeParam given_its_own = this->after(frames, 300);
    TypeParam given_a_copy = given_its_own;
    const Vector<Real> copy = given_a_copy.push(frames.col(300)).*part;
    EXPECT_EQ(given_its_own.push(given_its_own.push(frames.col(300)).*part).sparse, given_a_copy.push(copy).sparse);
    EXPECT_TRUE(saved(given_its_own) == saved(given_a_copy));
  }
}

TYPED_TEST(EveryTracker, KeepsToItsLimitOnTheRank) {
  TypeParam tracker(80, {.max_rank = 3});
  run(tracker, steady_stream(2, 80, 6, 700).observed);
  EXPECT_EQ(tracker.rank(), 3);
  EXPECT_THAT([] { TypeParam().push(Vector<typename TypeParam::Scalar>()); }, throws_saying<InvalidInput>("empty"));
}

TYPED_TEST(EveryTracker, NoiseRaisesNoFalseChange) {
  Random random(3);
  const sim::Stream stream = steady_stream(3, 80, 4, 4000);
  TypeParam tracker(stream.channels());
  const Outcome outcome = run(tracker, sim::with_noise(random, stream.observed, 0.1));
  EXPECT_THAT(outcome.changes, testing::IsEmpty());
  EXPECT_EQ(tracker.rank(), 4);
  EXPECT_GT(outcome.support_f1(stream.sparse, 200), 0.995);
  EXPECT_LT(outcome.error(stream.low_rank, 3000), 0.06);  // An oracle's error is 0.033.
}

TYPED_TEST(EveryTracker, NoiseThatSetsInRaisesOneChangeAtMost) {
  Random random(4);
  sim::Stream stream = steady_stream(4, 80, 4, 4000);
  stream.observed.rightCols(3000) = sim::with_noise(random, stream.observed.rightCols(3000), 0.1);
  TypeParam tracker(stream.channels());
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_LE(outcome.changes.size(), 1U);
  EXPECT_EQ(tracker.rank(), 4);
  EXPECT_LT(outcome.error(stream.low_rank, 3000), 0.06);
}

TYPED_TEST(EveryTracker, ZeroFramesHarmNothingEvenDuringAnUpdate) {
  sim::Stream stream = changing_stream(5, 3000);
  stream.observed.middleCols(250, 150).setZero();
  stream.observed.middleCols(800, 330).setZero();
  TypeParam tracker(stream.channels());
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_LT(outcome.error(stream.low_rank, 2800), this->accuracy);
  EXPECT_EQ(outcome.support_f1(stream.sparse, 2800), 1);
}

TYPED_TEST(EveryTracker, AStuckChannelDoesNotSpoilTheOthers) {
  for (const Index onset : {0, 450}) {
    sim::Stream stream = changing_stream(6, 2600);
    stream.observed.row(7).tail(2600 - onset).setConstant(2);
    TypeParam tracker(stream.channels());
    Outcome outcome = run(tracker, stream.observed);
    outcome.low_rank.row(7) = stream.low_rank.row(7);
    EXPECT_LT(outcome.error(stream.low_rank, 2400), 10 * this->accuracy) << onset;
    EXPECT_LE(outcome.changes.size(), 2U) << onset;
  }
}

TYPED_TEST(EveryTracker, HugeOutliersCostNoPrecision) {
  Random random(7);
  sim::Stream stream = steady_stream(7);
  stream.observed = sim::bernoulli_support(random, 80, 1200, 0.002).select(9.97e36, stream.observed);
  TypeParam tracker(stream.channels());
  EXPECT_LT(run(tracker, stream.observed).error(stream.low_rank, 0),
            tolerance<typename TypeParam::Scalar>(1e-10, 1e-5));
}

TYPED_TEST(EveryTracker, AWholeFrameOfFillValuesHarmsNothing) {
  sim::Stream stream = changing_stream(15);
  for (const Index frame : {100, 250, 530, 750}) stream.observed.col(frame).setConstant(9.97e36);
  TypeParam tracker(stream.channels());
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_LT(outcome.error(stream.low_rank, 2200), this->accuracy);
  EXPECT_EQ(outcome.changes.size(), 1U);
}

TYPED_TEST(EveryTracker, AFrameWithTooFewEntriesIsUndeterminedAndHarmless) {
  sim::Stream stream = steady_stream(8);
  stream.observed.col(300).setConstant(gap);
  stream.observed.col(301).tail(78).setConstant(gap);
  TypeParam tracker(stream.channels());
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_EQ(outcome.statuses[300], Status::undetermined);
  EXPECT_EQ(outcome.statuses[301], Status::undetermined);
  EXPECT_EQ(outcome.statuses[302], Status::ok);
  EXPECT_TRUE(outcome.cleaned.allFinite() && outcome.low_rank.allFinite());
  EXPECT_LT(outcome.error(stream.low_rank, 302), this->accuracy);
  EXPECT_THAT(outcome.changes, testing::IsEmpty());
}

TYPED_TEST(EveryTracker, AMaskMeansTheSameAsNanWhateverLiesUnderIt) {
  using Real = typename TypeParam::Scalar;
  const Matrix<Real> frames = this->frames_of(steady_stream(9).observed);
  TypeParam tracker = this->after(frames, 250);
  Vector<Real> frame = frames.col(250);
  Mask missing = Mask::Zero(80);
  missing[3] = true;
  frame[3] = std::numeric_limits<Real>::infinity();
  const Step<Real> masked = tracker.separate(frame, missing);
  frame[3] = std::numeric_limits<Real>::quiet_NaN();
  EXPECT_EQ(masked.low_rank, tracker.push(frame).low_rank);
  EXPECT_EQ(masked.missing, IndexList{3});
  EXPECT_EQ(masked.filled(frame)[3], masked.low_rank[3]);
}

TYPED_TEST(EveryTracker, BadFramesAndSeparateLeaveTheStateAlone) {
  using Real = typename TypeParam::Scalar;
  Matrix<Real> frames = this->frames_of(steady_stream(10).observed);
  for (const Index count : {50, 260}) {
    TypeParam tracker = this->after(frames, count);
    const std::string before = saved(tracker);
    Matrix<Real> bad = frames.rightCols(9);
    bad(5, 8) = -std::numeric_limits<Real>::infinity();
    EXPECT_THAT([&] { tracker.push(bad.col(8)); }, throws_saying<InvalidInput>("channel 5 of frame"));
    EXPECT_THAT([&] { tracker.push(bad.col(0).head(79)); },
                throws_saying<InvalidInput>("79 entries, but the tracker has 80"));
    EXPECT_THAT([&] { tracker.push(bad.col(0), Mask::Zero(3)); }, throws_saying<InvalidInput>("the mask has 3"));
    EXPECT_THROW(tracker.push_block(bad, [](const auto& /*frame*/, const auto& /*step*/) {}), InvalidInput);
    tracker.separate(frames.col(900));
    EXPECT_TRUE(saved(tracker) == before);
  }
}

TYPED_TEST(EveryTracker, WhileFrozenItLearnsNothing) {
  const auto frames = this->frames_of(changing_stream(11, 1200).observed);
  TypeParam tracker = this->after(frames, 500);
  const auto basis = tracker.basis();
  tracker.freeze();
  for (Index t = 500; t < 900; ++t) ASSERT_FALSE(tracker.push(frames.col(t)).change_detected);
  EXPECT_EQ(tracker.basis(), basis);
  EXPECT_EQ(tracker.frames(), 900);
  tracker.freeze(false);
  int changes = 0;
  for (Index t = 900; t < 1200; ++t) changes += static_cast<int>(tracker.push(frames.col(t)).change_detected);
  EXPECT_EQ(changes, 1);
}

TYPED_TEST(EveryTracker, ResumesBitForBitFromAnyFrame) {
  using Real = typename TypeParam::Scalar;
  Random random(12);
  const Matrix<Real> frames = this->frames_of(
      sim::with_gaps(random, sim::with_noise(random, changing_stream(12, 1900, 40, 3).observed, 0.01), 0.02));
  TypeParam steady(frames.rows());
  TypeParam resumed(frames.rows());
  for (Index t = 0; t < frames.cols(); ++t) {
    if (t % 7 == 0) resumed = loaded<TypeParam>(saved(resumed));
    const Step<Real>& expected = steady.push(frames.col(t));
    const Step<Real>& step = resumed.push(frames.col(t));
    ASSERT_TRUE(step.low_rank == expected.low_rank && step.sparse == expected.sparse && step.score == expected.score &&
                step.change_detected == expected.change_detected)
        << t;
  }
  EXPECT_TRUE(saved(resumed) == saved(steady));
}

TYPED_TEST(EveryTracker, CountsFramesPastTwoToTheThirtyOne) {
  const FrameIndex first = (FrameIndex{1} << 31U) - 400;
  const sim::Stream stream = changing_stream(13, 900);
  TypeParam tracker(stream.channels(), {.first_frame = first});
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_EQ(tracker.frames(), first + 900);
  ASSERT_EQ(outcome.beginnings.size(), 1U);
  EXPECT_NEAR(detail::real(outcome.beginnings[0] - first), change_frame, 10);
}

TYPED_TEST(EveryTracker, SmoothingMendsTheFramesAroundAChange) {
  const sim::Stream stream = changing_stream(14);
  TypeParam online(stream.channels());
  TypeParam offline(stream.channels());
  const Outcome smoothed = run<Smoother>(offline, stream.observed);
  EXPECT_EQ(smoothed.changes, run(online, stream.observed).changes);
  EXPECT_LT(smoothed.error(stream.low_rank, 0), 10 * this->accuracy);
  EXPECT_TRUE(saved(online) == saved(offline));
}

}  // namespace
}  // namespace reprocs::test
