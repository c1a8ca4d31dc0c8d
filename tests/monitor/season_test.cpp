#include <reprocs/monitor/filling/period.hpp>

#include "fillers.hpp"

namespace reprocs::tables {
namespace {

class Seasons : public FillerTest {
 public:
  /// Each channel has a profile of its own, with two harmonics, over noise that wanders.
  static Table daily(Random& random, Index channels, Index rows, Index period, double noise) {
    const Table shifts = random.uniform_matrix<double>(channels, 2, 0, 7);
    Table table = noise * wandering(random, channels, rows, 0.8);
    for (Index t = 0; t < rows; ++t) {
      table.col(t).array() += (shifts.col(0).array() + phase(t, period)).sin();
      table.col(t).array() += 0.6 * (shifts.col(1).array() + 2 * phase(t, period)).sin();
    }
    return table;
  }

 protected:
  /// Over the error with no season, on blackouts.
  static double gain(Random& random, const Table& truth, std::optional<Index> period = {}) {
    const Tracked input = untracked(with_blackouts(random, truth));
    return mean_gap_error(fill(input, period), truth, input.table) / mean_gap_error(fill(input, 0), truth, input.table);
  }
};

TEST(FindPeriod, FindsTheShortestOneUnderNoiseAndDrift) {
  Random random(30);
  for (const Index period : {7, 24, 96, 288}) {
    const Index rows = std::max<Index>(600, 8 * period);
    const Table table = Seasons::daily(random, 6, rows, period, 0.3) + 2 * wandering(random, 6, rows, 0.9999);
    EXPECT_NEAR(detail::real(detail::find_period(table)), detail::real(period), detail::real(period) / 200);
  }
}

TEST(FindPeriod, FindsNoneWhereThereIsNone) {
  Random random(31);
  for (const double persistence : {0.0, 0.9, 0.999}) {
    EXPECT_EQ(detail::find_period(wandering(random, 16, 4000, persistence)), 0) << persistence;
  }
  EXPECT_EQ(detail::find_period(Table::Ones(3, 100)), 0);
  EXPECT_EQ(detail::find_period(Table(0, 100)), 0);
}

TEST_P(Seasons, BridgeBlackoutsNearlyAsWellAsTheTrueProfile) {
  Random random(32);
  const Table truth = daily(random, 6, 2000, 24, 0.1);
  const Table observed = with_blackouts(random, truth);
  // The true profile alone would miss by 0.08.
  EXPECT_LT(mean_gap_error(fill(untracked(observed)), truth, observed), 0.09);
}

TEST_P(Seasons, TellWeekendsFromWeekdays) {
  Random random(33);
  Table truth = daily(random, 6, 3000, 24, 0);
  const Table weekends = daily(random, 6, 3000, 24, 0);
  for (Index first = 120; first + 48 <= 3000; first += 168)
    truth.middleCols(first, 48) = weekends.middleCols(first, 48);
  truth += 0.05 * random.normal_matrix<double>(6, 3000);
  const Table observed = with_blackouts(random, truth);
  // One profile for all days would miss by about 0.4.
  EXPECT_LT(mean_gap_error(fill(untracked(observed)), truth, observed, 1000), 0.15);
}

TEST_P(Seasons, CostNextToNothingWhenAbsentRowsShiftThePhase) {
  Random random(34);
  const Table whole = daily(random, 6, 4000, 24, 0.3);
  for (const Index every : {30, 100, 1000}) {
    IndexList logged;
    for (Index t = 0; t < whole.cols(); t += random.below(every) == 0 ? 2 + random.below(23) : 1) logged.push_back(t);
    EXPECT_LT(gain(random, whole(Eigen::indexing::all, logged)), 1.03) << every;
  }
}

TEST_P(Seasons, AreUsedOnlyAsFarAsTheyPredict) {
  Random random(35);
  EXPECT_LT(gain(random, wandering(random, 6, 3000, 0.95), 24), 1.03);
}

TEST_P(Seasons, CanBeGivenOrTurnedOff) {
  Random random(36);
  const Table truth = wandering(random, 6, 500, 0.5).replicate(1, 3).leftCols(1400);
  Table observed = truth;
  observed.middleCols(1300, 20).setConstant(gap);
  EXPECT_LT(mean_gap_error(fill(untracked(observed), 500), truth, observed),
            0.5 * mean_gap_error(fill(untracked(observed), 0), truth, observed));
}

INSTANTIATE_TEST_SUITE_P(Filling, Seasons, testing::Bool(), FillerTest::name);

}  // namespace
}  // namespace reprocs::tables
