#include <numbers>

#include <gtest/gtest.h>

#include <reprocs/monitor/channel_groups.hpp>

#include "tables.hpp"

namespace reprocs::tables {
namespace {

class BothFillers : public testing::TestWithParam<bool> {
 protected:
  static Table fill(const Tracked& input) { return GetParam() ? filled_offline(input) : filled_online(input); }
};

TEST_P(BothFillers, LeaveObservedValuesUntouchedAndNoGaps) {
  Random random(1);
  for (const Index rows : {1, 2, 9, 40, 300}) {
    for (const Index channels : {1, 2, 12}) {
      Table observed = rough(random, channels, rows);
      observed = (random.uniform_matrix<double>(channels, rows, 0, 1).array() < 0.3).select(gap, observed);
      if (channels > 2) observed.row(2).setConstant(gap);
      const Table filled = fill(untracked(observed));
      EXPECT_TRUE(filled.allFinite()) << channels << " by " << rows;
      EXPECT_TRUE((observed.array().isNaN() || observed.array() == filled.array()).all());
    }
  }
}

TEST_P(BothFillers, AreAsExactAsTheTrackerOnLowRankData) {
  Random random(2);
  const Table truth = low_rank(random, 40, 500, 0);
  Table observed = (random.uniform_matrix<double>(40, 500, 0, 1).array() < 0.03).select(truth.array() + 30, truth);
  observed = with_outages(random, observed, 0.1, 20);
  const Tracked input = tracked(observed);
  const Table filled = fill(input);
  EXPECT_TRUE((!observed.array().isNaN() || filled.array() == input.fit().array()).rightCols(300).all());
  EXPECT_LT(mean_gap_error(filled, truth, observed), 1e-10);
}

TEST_P(BothFillers, BeatTheTrackerAndTheLastValueOnRoughData) {
  Random random(3);
  const Table truth = rough(random, 24, 900);
  const Table observed = with_outages(random, truth, 0.15, 8);
  const Tracked input = tracked(observed);
  const double error = mean_gap_error(fill(input), truth, observed);
  EXPECT_LT(error, 0.8 * mean_gap_error(input.fit(), truth, observed));
  EXPECT_LT(error, 0.3 * mean_gap_error(last_values(observed), truth, observed));
}

TEST_P(BothFillers, AreNotMisledByAFitThatLeansOnTheValuesItHasSeen) {
  Random random(10);
  const Table truth = rough(random, 24, 700);
  const Table observed = with_outages(random, truth, 0.15, 30);
  const Table guess = truth + wandering(random, 24, 700, 0.9);
  const Table flattered = observed.array().isNaN().select(guess, 0.85 * truth + 0.15 * guess);
  EXPECT_LT(mean_gap_error(fill(with_oracle(observed, flattered, 100)), truth, observed),
            1.05 * mean_gap_error(fill(untracked(observed)), truth, observed));
}

TEST_P(BothFillers, LeanOnAFitThatIsReallyBetter) {
  Random random(11);
  const Table truth = low_rank(random, 8, 700, 0);
  const Table observed = with_outages(random, truth + 0.1 * random.normal_matrix<double>(8, 700), 0.1, 10);
  EXPECT_LT(mean_gap_error(fill(with_oracle(observed, truth, 100)), truth, observed),
            0.5 * mean_gap_error(fill(untracked(observed)), truth, observed));
}

// With independent autoregressive channels, the best estimate of a lone gap and its error are known in closed form.
TEST_P(BothFillers, ComeCloseToTheBestPossibleOnAutoregressions) {
  constexpr double rho = 0.9;
  Random random(4);
  const Table truth = wandering(random, 10, 3000, rho);
  Table observed = truth;
  for (Index t = 5; t < 2995; t += 3) {
    if (t % 4 == 0) observed.col(t).setConstant(gap);
    observed(random.below(10), t) = gap;
  }
  const double variance = (1 - rho * rho) / (GetParam() ? 1 + rho * rho : 1);
  const double best = std::sqrt(2 * variance / std::numbers::pi);
  EXPECT_NEAR(mean_gap_error(fill(untracked(observed)), truth, observed) / best, 1.02, 0.07);
}

TEST_P(BothFillers, IgnoreUnitsSignAndOffset) {
  Random random(5);
  const Table observed = with_outages(random, rough(random, 8, 400), 0.1, 10);
  const Eigen::ArrayXd units{{1e-6, -1, 3, -1e7, 0.5, 1e3, -2e-3, 1}};
  const Eigen::ArrayXd offsets = units * random.uniform_matrix<double>(8, 1, -1e3, 1e3).array();
  const Table moved = fill(untracked((observed.array().colwise() * units).colwise() + offsets));
  const Table restored = (moved.array().colwise() - offsets).colwise() / units;
  EXPECT_LT((restored - fill(untracked(observed))).rightCols(380).cwiseAbs().maxCoeff(), 1e-4);
}

TEST_P(BothFillers, AreNotSpoiledByFillValuesOrAStuckChannel) {
  Random random(6);
  Table truth = rough(random, 16, 700);
  truth.row(4).setConstant(3);
  const Table observed = with_outages(random, truth, 0.1, 10);
  Table spoiled = observed;
  for (const Index row : {2, 90, 250, 400}) spoiled(row % 16, row) = spoiled(4, row) = 9.97e36;
  spoiled.row(7).segment(300, 30).setConstant(9.97e36);
  const Table filled = fill(tracked(spoiled));
  EXPECT_LT(mean_gap_error(filled, truth, spoiled), 1.2 * mean_gap_error(fill(tracked(observed)), truth, observed));
  EXPECT_NEAR(mean_gap_error(filled.row(4), truth.row(4), spoiled.row(4)), 0, 1e-9);
}

TEST_P(BothFillers, StayStableWhenAllButOneOfManyLikeChannelsAreMissing) {
  Random random(7);
  Table truth = detail::Small::product(random.normal_matrix<double>(30, 2), wandering(random, 2, 700, 0.995));
  truth += 0.02 * random.normal_matrix<double>(30, 700);
  Table observed = truth;
  for (const Index first : {300, 450, 600}) observed.block(1, first, 29, 40).setConstant(gap);
  EXPECT_LT(mean_gap_error(fill(untracked(observed)), truth, observed),
            1.3 * mean_gap_error(last_values(observed), truth, observed));
}

TEST_P(BothFillers, BridgeALongOutageFromTheOtherChannels) {
  Random random(8);
  const Table truth = low_rank(random, 16, 800, 0.05);
  Table observed = truth;
  observed.row(3).segment(300, 400).setConstant(gap);
  observed.row(9).head(150).setConstant(gap);
  EXPECT_LT(mean_gap_error(fill(untracked(observed)), truth, observed), 0.07);
}

INSTANTIATE_TEST_SUITE_P(Filling, BothFillers, testing::Bool(),
                         [](const auto& which) { return which.param ? "offline" : "streaming"; });

TEST(GapFiller, FillsEveryGroupOfAWideTable) {
  Random random(9);
  const Table truth = low_rank(random, 520, 70, 0.01);
  const Table observed = with_outages(random, truth, 0.03, 2);
  const Table errors = filled_online(untracked(observed)) - truth;
  for (const detail::ChannelRange group : detail::channel_groups(520)) {
    EXPECT_LT(mean_gap_error(errors.middleRows(group.first, group.size), Table::Zero(group.size, 70),
                             observed.middleRows(group.first, group.size), 40),
              0.1);
  }
}

}  // namespace
}  // namespace reprocs::tables
