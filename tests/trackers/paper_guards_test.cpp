#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

TEST(PaperGuards, ARankSetTooHighCorrectsItself) {
  const sim::Stream stream = changing_stream(1);
  Norst<double> trained(stream.channels(), {.rank = 10, .threshold = 10});
  EXPECT_LT(run(trained, stream.observed).error(stream.low_rank, 2200), 1e-5);
  EXPECT_EQ(trained.rank(), 4);

  Matrix<double> wide = Random(1).normal_matrix<double>(80, 7);
  wide.leftCols(4) = stream.bases[0];
  Norst<double> given = Norst<double>::from_basis(wide);
  EXPECT_LT(run(given, stream.observed).error(stream.low_rank, 2200), 1e-5);
  EXPECT_EQ(given.rank(), 4);
}

TEST(PaperGuards, NorstFollowsARankThatGrowsOrSaysThatItMayNot) {
  Random random(2);
  const Matrix<double> wide = sim::random_basis(random, 100, 6);
  sim::Stream stream = sim::piecewise_stream(random, {wide.leftCols(4), wide}, {change_frame}, 4000);
  stream.add_outliers(spikes(random, 100, 4000));
  Norst<double> free(100);
  EXPECT_LT(run(free, stream.observed).error(stream.low_rank, 3500), 1e-5);
  EXPECT_EQ(free.rank(), 6);

  Norst<double> capped(100, {.rank = 4});
  const Outcome outcome = run(capped, stream.observed);
  EXPECT_EQ(outcome.changes.size(), 1U);
  EXPECT_EQ(outcome.statuses.back(), Status::rank_capped);
}

TEST(PaperGuards, NorstRecoversFromAWhollyNewSubspace) {
  Random random(3);
  sim::Stream stream = sim::piecewise_stream(
      random, {sim::random_basis(random, 100, 4), sim::random_basis(random, 100, 4)}, {change_frame}, 3000);
  stream.add_outliers(spikes(random, 100, 3000));
  Norst<double> tracker(100);
  EXPECT_LT(run(tracker, stream.observed).error(stream.low_rank, 2800), 1e-5);
  EXPECT_EQ(tracker.rank(), 4);
}

TEST(PaperGuards, TrainingOnZerosIsOutgrown) {
  sim::Stream stream = steady_stream(4, 80, 4, 3000);
  stream.observed.leftCols(300).setZero();
  Norst<double> tracker(80);
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_EQ(outcome.statuses[250], Status::no_structure);
  EXPECT_LT(outcome.error(stream.low_rank, 2800), 1e-5);
}

TEST(PaperGuards, AMeanCostsOneDirectionAndNothingElse) {
  sim::Stream stream = changing_stream(5);
  stream.observed.array() += 1000;
  stream.low_rank.array() += 1000;
  Norst<double> tracker(80);
  const Outcome outcome = run(tracker, stream.observed);
  EXPECT_EQ(tracker.rank(), 5);
  EXPECT_GT(outcome.support_f1(stream.sparse, 0), 0.995);
}

TEST(PaperGuards, AutomaticThresholdsScaleWithTheData) {
  const sim::Stream stream = changing_stream(6, 1200);
  for (const ThresholdRule rule :
       {ThresholdRule::smallest_outlier, ThresholdRule::noise_bound, ThresholdRule::intensity}) {
    for (const double units : {1e-30, 1e30}) {
      ReprocsCpca<double> tracker(80, {.rule = rule});
      EXPECT_GT(run(tracker, units * stream.observed).support_f1(stream.sparse, 0), 0.995);
    }
  }
}

TEST(PaperOptions, ImpossibleOnesAreNamed) {
  const auto refuses = [](const PaperOptions& options, const std::string& words) {
    EXPECT_THAT([&] { const ReprocsCpca<double> tracker(20, options); }, throws_saying<InvalidOption>(words));
  };
  refuses({.rank = 20}, "rank is 20, but must be from 1 to 19");
  refuses({.rank = 5, .train = 5}, "train is 5, but must be from 6");
  refuses({.rank = 5, .window = 4}, "window is 4, but must be from 6");
  refuses({.steps = 0}, "steps is 0");
  refuses({.threshold = -1}, "threshold is -1, but must be above 0");
  refuses({.noise_bound = gap}, "noise_bound is nan");
  refuses({.cluster_condition = 0.5}, "cluster_condition is 0.5");
  refuses({.start = StartMethod::random}, "a random start needs it");
  refuses({.threads = 0}, "threads is 0");
}

TEST(PaperOptions, BadStartsAreNamed) {
  const Matrix<double> frames = steady_stream(7, 20, 3, 30).observed;
  EXPECT_THAT([&] { const Norst<double> tracker(frames.leftCols(3), {.rank = 3}); },
              throws_saying<InvalidInput>("there are 3 training frames, but at least 4"));
  EXPECT_THAT([&] { Norst<double>::from_basis(Matrix<double>::Ones(20, 2)); },
              throws_saying<InvalidInput>("column 1 of the basis depends"));
  EXPECT_THAT([&] { const Norst<double> tracker(frames, {.train = 100}); },
              throws_saying<InvalidInput>("there are 30 training frames, but at least 100"));
  EXPECT_THAT([] { Norst<double>(20).start_now(); }, throws_saying<InvalidInput>("there are 0 training frames"));
}

TEST(PaperOptions, AWarmUpEndedEarlyUsesTheFramesThereAre) {
  const sim::Stream stream = steady_stream(7, 60, 2, 50);
  Norst<double> tracker(60, {.rank = 2, .train = 100});
  EXPECT_LT(run(tracker, stream.observed).error(stream.low_rank, 0), 1e-8);
  for (const Index frames : {1, 2, 10}) {
    Norst<double> starved(60, {.rank = 10});
    EXPECT_TRUE(run(starved, stream.observed.leftCols(frames)).low_rank.allFinite());
  }
}

TEST(PaperOptions, AFailedStartLeavesTheTrackerWarmingUp) {
  Norst<float> tracker(20, {.train = 10});
  const Matrix<float> frames = 1e20F * Random(8).normal_matrix<float>(20, 10);
  for (Index t = 0; t < 9; ++t) tracker.push(frames.col(t));
  const std::string before = saved(tracker);
  EXPECT_THAT([&] { tracker.push(frames.col(9)); }, throws_saying<InvalidInput>("typical entries are about"));
  EXPECT_TRUE(saved(tracker) == before);
}

}  // namespace
}  // namespace reprocs::test
