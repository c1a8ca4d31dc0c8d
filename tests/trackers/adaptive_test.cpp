#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

Outcome run_adaptive(const Matrix<double>& frames, const AdaptiveOptions& options = {}) {
  Adaptive<double> tracker(frames.rows(), options);
  return run(tracker, frames);
}

class AdaptiveOnSeed : public testing::TestWithParam<std::uint64_t> {
 protected:
  Random random{GetParam() + 100};
};
INSTANTIATE_TEST_SUITE_P(Seeds, AdaptiveOnSeed, testing::Values(1, 2, 3));

TEST_P(AdaptiveOnSeed, ResultsDoNotDependOnUnitsSignOffsetOrOrder) {
  const Matrix<double> frames = sim::with_noise(random, changing_stream(GetParam(), 1200).observed, 0.02);
  const Outcome plain = run_adaptive(frames);
  const Eigen::ArrayXd signs = random.uniform_matrix<double>(80, 1).array().sign();
  const Eigen::ArrayXd units = signs * Eigen::pow(10.0, random.uniform_matrix<double>(80, 1, -8, 8).array());
  const Eigen::ArrayXd offsets = random.uniform_matrix<double>(80, 1, -1000, 1000);
  const Outcome other = run_adaptive(((frames.array().colwise() + offsets).colwise() * units).colwise().reverse());
  const Matrix<double> restored = (other.low_rank.colwise().reverse().array().colwise() / units).colwise() - offsets;
  EXPECT_LT(sim::relative_error(restored, plain.low_rank), 1e-3);  // A tenth of the error that the noise causes.
  EXPECT_GT(sim::support_f1(other.sparse.colwise().reverse(), plain.sparse), 0.999);
  EXPECT_EQ(other.changes, plain.changes);
}

TEST_P(AdaptiveOnSeed, IsExactSoonAfterTheRankGrowsOrTheSubspaceIsReplaced) {
  const Matrix<double> wide = sim::random_basis(random, 100, 9);
  for (const Matrix<double>& next : {wide, Matrix<double>(wide.rightCols(3))}) {
    sim::Stream stream = sim::piecewise_stream(random, {wide.leftCols(5), next}, {change_frame}, 1000);
    stream.add_outliers(spikes(random, 100, 1000, 0.2));
    Adaptive<double> tracker(100);
    const Outcome outcome = run(tracker, sim::with_gaps(random, stream.observed, 0.1));
    EXPECT_LT(outcome.error(stream.low_rank, change_frame + 200), 1e-9);
    EXPECT_EQ(tracker.rank(), next.cols());
    EXPECT_EQ(outcome.changes.size(), 1U);
  }
}

TEST_P(AdaptiveOnSeed, FindsNoDirectionsInRoundingErrorBetweenLongWideGaps) {
  const sim::Stream stream = sim::piecewise_stream(random, {sim::random_basis(random, 500, 10)}, {}, 600);
  Matrix<double> frames = stream.observed;
  for (Index t = 0; t < frames.cols(); ++t) {
    for (Index i = 0; i < 200; ++i) frames((t / 30 * 200 + i) % 500, t) = gap;
  }
  Adaptive<float> tracker(500);
  EXPECT_LT(run(tracker, frames).error(stream.low_rank, 0), 1e-3);
  EXPECT_EQ(tracker.rank(), 10);
}

TEST_P(AdaptiveOnSeed, AWildRowOfFewChannelsIsNeverFittedOnSomeOfThem) {
  const sim::Stream stream = sim::piecewise_stream(random, {sim::random_basis(random, 6, 2)}, {}, 400);
  Adaptive<double> tracker(6);
  run(tracker, sim::with_noise(random, stream.observed, 0.02));
  for (int row = 0; row < 50; ++row) {
    const Step<double>& step = tracker.separate(random.uniform_matrix<double>(6, 1, 5000, 9000));
    if (step.support.size() < 3) continue;
    EXPECT_EQ(to_string(step.status), "undetermined");
    EXPECT_LT(step.cleaned.cwiseAbs().maxCoeff(), stream.low_rank.cwiseAbs().maxCoeff());
  }
}

TEST_P(AdaptiveOnSeed, DropsDirectionsThatFallSilent) {
  for (const double noise : {0.0, 0.01}) {
    const Matrix<double> wide = sim::random_basis(random, 80, 6);
    const sim::Stream stream = sim::piecewise_stream(random, {wide, wide.leftCols(4)}, {change_frame}, 1900);
    Adaptive<double> tracker(80);
    const Outcome outcome = run(tracker, sim::with_noise(random, stream.observed, noise));
    EXPECT_EQ(tracker.rank(), 4) << noise;
    EXPECT_EQ(outcome.changes.size(), 1U) << noise;
    EXPECT_LT(outcome.error(stream.low_rank, 1800), 1e-10 + noise) << noise;
  }
}

TEST_P(AdaptiveOnSeed, ReportsAChangeTooWeakToInflateAFrame) {
  const Matrix<double> wide = sim::random_basis(random, 200, 4);
  Matrix<double> frames =
      sim::with_noise(random, sim::piecewise_stream(random, {wide.leftCols(3)}, {}, 2000).observed, 0.1);
  frames.rightCols(1000) += 0.6 * wide.col(3) * random.normal_matrix<double>(1, 1000);  // It adds 9% to the noise.
  Adaptive<double> tracker(200);
  const Outcome outcome = run(tracker, frames);
  ASSERT_EQ(outcome.changes.size(), 1U);
  EXPECT_THAT(outcome.changes[0], testing::AllOf(testing::Ge(1000), testing::Le(1200)));
  EXPECT_EQ(tracker.rank(), 4);
}

TEST_P(AdaptiveOnSeed, KeepsUpWithASubspaceThatNeverRests) {
  Matrix<double> basis = sim::random_basis(random, 100, 3);
  Matrix<double> truth(100, 4000);
  Matrix<double> heading = Matrix<double>::Zero(100, 3);
  for (Index t = 0; t < truth.cols(); ++t) {
    heading = 0.995 * heading + 2e-6 * random.normal_matrix<double>(100, 3);
    basis += heading;
    truth.col(t) = basis * sim::coefficients(random, 3, 1);
  }
  const Matrix<double> sparse = spikes(random, 100, 4000);
  const Outcome outcome = run_adaptive(sim::with_noise(random, truth + sparse, 0.01));
  EXPECT_LT(outcome.error(truth, 1000), 0.015);  // In all, the basis turns by about 0.25.
  EXPECT_GT(outcome.support_f1(sparse, 1000), 0.99);
}

TEST_P(AdaptiveOnSeed, LearnsAChannelThatAppearsLate) {
  sim::Stream stream = steady_stream(GetParam());
  stream.observed.row(5).head(500).setConstant(gap);
  const Outcome outcome = run_adaptive(stream.observed);
  EXPECT_LT(outcome.error(stream.low_rank, 700), 1e-10);
  EXPECT_EQ(outcome.support_f1(stream.sparse, 700), 1);
  EXPECT_THAT(outcome.changes, testing::IsEmpty());
}

TEST_P(AdaptiveOnSeed, ALastingOutlierBecomesTheNewNormalAfterThePatience) {
  sim::Stream stream = steady_stream(GetParam(), 80, 4, 2000);
  stream.observed.block(3, 400, 2, 1600).array() += 15;
  for (const Index patience : {100, 1000}) {
    const Outcome outcome = run_adaptive(sim::with_noise(random, stream.observed, 0.01), {.patience = patience});
    ASSERT_EQ(outcome.absorptions.size(), 1U);
    const auto& [frame, channels] = outcome.absorptions[0];
    EXPECT_THAT(frame - 400 - patience, testing::AllOf(testing::Ge(-1), testing::Le(225)));
    EXPECT_EQ(channels, (IndexList{3, 4}));
    EXPECT_TRUE((outcome.sparse.block(3, 400, 2, frame - 400).array() != 0).all());
    EXPECT_GT(outcome.support_f1(stream.sparse, frame + 1), 0.995);
    EXPECT_THAT(outcome.changes, testing::IsEmpty());
  }
}

TEST_P(AdaptiveOnSeed, ALastingOutlierOutlastsAChange) {
  sim::Stream stream = changing_stream(GetParam(), 1600);
  stream.observed.block(3, 300, 2, 700).array() += 15;
  const Outcome outcome = run_adaptive(stream.observed);
  EXPECT_GT((outcome.sparse.block(3, 850, 2, 150).array() > 10).count(), 285);  // Spikes cancel a few.
  EXPECT_LT(outcome.error(stream.low_rank, 1400), 1e-9);
}

TEST_P(AdaptiveOnSeed, FalseAlarmsFollowTheSensitivity) {
  const Matrix<double> frames = sim::with_noise(random, steady_stream(GetParam(), 100, 3, 3000).low_rank, 0.1);
  EXPECT_LT(run_adaptive(frames).share_flagged(500), 2e-5);
  for (const double sensitivity : {1.5, 2.0}) {
    const double gaussian = std::erfc(5 / sensitivity / std::sqrt(2.0));
    const double rate = run_adaptive(frames, {.sensitivity = sensitivity}).share_flagged(500);
    EXPECT_THAT(rate / gaussian, testing::AllOf(testing::Gt(0.6), testing::Lt(1.6))) << sensitivity;
  }
}

TEST_P(AdaptiveOnSeed, RecoversFromABlackoutFarFromItsMean) {
  sim::Stream stream = steady_stream(GetParam(), 80, 4, 2000);
  stream.observed.array() += 100;
  stream.low_rank.array() += 100;
  for (const Index length : {30, 100, 200, 600}) {
    Matrix<double> frames = stream.observed;
    frames.middleCols(500, length).setZero();
    const Outcome outcome = run_adaptive(frames);
    EXPECT_LT(outcome.error(stream.low_rank, 1600), 1e-10) << length;
    EXPECT_EQ(outcome.support_f1(stream.sparse, 1600), 1) << length;
  }
}

TEST_P(AdaptiveOnSeed, UncorrelatedChannelsAreJudgedAlone) {
  for (const Index channels : {1, 2, 3, 8, 50}) {
    Matrix<double> frames = random.normal_matrix<double>(channels, 2000);
    frames(0, 1500) = 9;
    const Outcome outcome = run_adaptive(frames);
    EXPECT_EQ(outcome.statuses.back(), Status::no_structure) << channels;
    EXPECT_NEAR(outcome.sparse(0, 1500), 9, 0.3) << channels;
    EXPECT_LT(outcome.share_flagged(0), 1.1e-3 / detail::real(channels) + 1e-4) << channels;
    EXPECT_THAT(outcome.changes, testing::IsEmpty()) << channels;
  }
}

TEST_P(AdaptiveOnSeed, AFewCorrelatedChannelsExposeASpikeWithinTheirRange) {
  for (const Index channels : {3, 5, 8}) {
    const Matrix<double> truth =
        random.uniform_matrix<double>(channels, 1, 0.5, 1) * random.normal_matrix<double>(1, 1000);
    Matrix<double> frames = sim::with_noise(random, truth, 0.01);
    frames(1, 800) += 0.5;
    const Outcome outcome = run_adaptive(frames);
    EXPECT_NEAR(outcome.sparse(1, 800), 0.5, 0.1) << channels;
    EXPECT_LT(outcome.share_flagged(0), 2e-3) << channels;
  }
}

TEST_P(AdaptiveOnSeed, AValvesOtherPositionIsNotAnOutlier) {
  for (const Index first_use : {0, 500}) {
    Matrix<double> frames = sim::with_noise(random, steady_stream(GetParam(), 30, 2).low_rank, 0.01);
    for (Index t = 0; t < frames.cols(); ++t) frames(4, t) = t >= first_use && t % 20 < 3 ? 1 : 0;
    frames(4, 1100) = 50;
    const Outcome outcome = run_adaptive(frames);
    EXPECT_EQ((outcome.sparse.row(4).tail(first_use == 0 ? 1200 : 400).array() != 0).count(), 1) << first_use;
  }
}

TEST(AdaptiveTracker, FindsASpikeAfterAConstantStream) {
  for (const double level : {0.0, 7.0, -1e300}) {
    for (const Index channels : {1, 3, 40}) {
      Matrix<double> frames = Matrix<double>::Constant(channels, 400, level);
      frames(0, 300) = level / 2 + 1e-6;
      const Outcome outcome = run_adaptive(frames);
      EXPECT_EQ((outcome.sparse.array() != 0).count(), 1) << level << ' ' << channels;
      EXPECT_NE(outcome.sparse(0, 300), 0);
      EXPECT_TRUE((outcome.low_rank.array() == level).all());
    }
  }
}

TEST(AdaptiveTracker, AnswersAStreamOfThreeRows) {
  const Matrix<double> frames = Random(1).normal_matrix<double>(6, 3);
  const Decomposition<double> parts = decompose(frames);
  EXPECT_THAT(parts.statuses, testing::ElementsAre(Status::no_structure, Status::no_structure, Status::no_structure));
  EXPECT_TRUE(parts.low_rank.allFinite());
  EXPECT_TRUE(parts.sparse.isZero(0));
}

TEST(AdaptiveTracker, SaysThatItIsWarmingUpForTwoHundredRows) {
  const sim::Stream stream = steady_stream(1);
  Adaptive<double> tracker(80);
  for (Index t = 0; t < 200; ++t) ASSERT_EQ(tracker.push(stream.observed.col(t)).status, Status::warming_up);
  EXPECT_EQ(tracker.push(stream.observed.col(200)).status, Status::ok);
}

TEST(AdaptiveTracker, SaysWhenTheCapOnTheRankBites) {
  const Outcome outcome = run_adaptive(steady_stream(2, 80, 8).observed, {.max_rank = 3});
  EXPECT_EQ(outcome.statuses.back(), Status::rank_capped);
}

TEST(AdaptiveTracker, AShortMemoryAveragesLessNoise) {
  Random random(3);
  const sim::Stream stream = steady_stream(3, 200, 3, 2000);
  const Matrix<double> frames = sim::with_noise(random, stream.observed, 0.05);
  EXPECT_GT(run_adaptive(frames, {.memory = 50}).error(stream.low_rank, 1500),
            1.3 * run_adaptive(frames).error(stream.low_rank, 1500));
}

template <class Scalar>
void expect_finite_on_wild_input(std::uint64_t seed) {
  Random random(seed);
  const Index channels = 1 + random.below(30);
  const double widest = std::log10(std::numeric_limits<Scalar>::max()) - 2;
  Matrix<double> frames = steady_stream(seed, 30, 1 + random.below(4), 1500).observed.topRows(channels);
  for (int patch = 0; patch < 8; ++patch) {
    const Index top = random.below(2) * random.below(channels);
    const Index left = random.below(1400);
    auto block = frames.block(top, left, channels - top, 1 + random.below(std::min<Index>(400, 1500 - left)));
    const double size = std::pow(10.0, random.uniform(-widest, widest));
    const std::array<double, 3> constants{0, size, gap};
    const auto kind = static_cast<std::size_t>(random.below(5));
    if (kind < 3) block.setConstant(constants.at(kind));
    if (kind == 3) block = size * random.uniform_matrix<double>(block.rows(), block.cols());
    if (kind == 4)
      block = size * random.uniform_matrix<double>(block.rows(), 1) * random.uniform_matrix<double>(1, block.cols());
  }
  Adaptive<Scalar> tracker(channels, {.patience = 100});
  const Outcome outcome = run(tracker, frames);
  EXPECT_TRUE(outcome.low_rank.allFinite() && outcome.sparse.allFinite() && outcome.cleaned.allFinite())
      << seed << ' ' << sizeof(Scalar);

  const sim::Stream calm = steady_stream(seed + 1, 30, 2, 4000);
  if (channels < 15) return;
  EXPECT_LT(run(tracker, calm.low_rank.topRows(channels)).error(calm.low_rank.topRows(channels), 3900), 1e-3)
      << seed << ' ' << sizeof(Scalar);
}

TEST(AdaptiveTracker, NeverGivesNanAndNeverStaysLost) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    expect_finite_on_wild_input<double>(seed);
    expect_finite_on_wild_input<float>(seed);
  }
}

TEST(AdaptiveTracker, ImpossibleOptionsAreNamed) {
  EXPECT_THAT([] { const Adaptive<double> tracker(0); }, throws_saying<InvalidOption>("channels is 0"));
  EXPECT_THAT([] { const Adaptive<double> tracker(5, {.sensitivity = 0}); },
              throws_saying<InvalidOption>("sensitivity is 0"));
  EXPECT_THAT([] { const Adaptive<double> tracker(5, {.memory = 1}); }, throws_saying<InvalidOption>("memory is 1"));
  EXPECT_THAT([] { const Adaptive<double> tracker(5, {.max_rank = -1}); },
              throws_saying<InvalidOption>("max_rank is -1"));
  EXPECT_THAT([] { const Adaptive<double> tracker(5, {.patience = 3}); },
              throws_saying<InvalidOption>("patience is 3"));
}

}  // namespace
}  // namespace reprocs::test
