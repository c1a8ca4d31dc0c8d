#include <numbers>

#include <reprocs/monitor/offline_monitor.hpp>

#include "fillers.hpp"

namespace reprocs::tables {
namespace {

using BothFillers = FillerTest;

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
  const double variance = (1 - rho * rho) / (offline() ? 1 + rho * rho : 1);
  const double best = std::sqrt(2 * variance / std::numbers::pi);
  EXPECT_NEAR(mean_gap_error(fill(untracked(observed)), truth, observed) / best, 1.02, 0.07);
}

TEST_P(BothFillers, IgnoreUnits) {
  Random random(5);
  const Table observed = with_outages(random, rough(random, 8, 400), 0.1, 10);
  const Eigen::ArrayXd units{{1e-12, 1, 3, 1e15, 0.5, 1e3, 2e-3, 1}};
  const Table restored = fill(untracked(observed.array().colwise() * units)).array().colwise() / units;
  EXPECT_LT((restored - fill(untracked(observed))).rightCols(380).cwiseAbs().maxCoeff(), 1e-3);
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

TEST_P(BothFillers, DoNotDependOnTheOrderOfTheColumns) {
  Random random(12);
  for (const Index channels : {40, 520}) {
    Table truth = rough(random, channels, 300);
    for (Index t = 0; t < truth.cols(); ++t) truth.col(t).head(channels / 2).array() += 3 * std::sin(phase(t, 24));
    const Table observed = with_outages(random, truth, 0.1, 10);
    const Table reversed = fill(untracked(observed.colwise().reverse())).colwise().reverse();
    EXPECT_LT(mean_gap_error(reversed, fill(untracked(observed)), observed, 0), 1e-3) << channels;
  }
}

TEST_P(BothFillers, FillAWideTableFromChannelsAnywhereInIt) {
  Random random(9);
  const Table truth = low_rank(random, 520, 300, 0.01);
  Table observed = truth;
  observed.block(0, 240, 300, 20).setConstant(gap);
  EXPECT_LT(mean_gap_error(fill(untracked(observed)), truth, observed), 0.02);
}

TEST_P(BothFillers, ComeCloseToTheBestPossibleOnRandomWalks) {
  Random random(13);
  Table truth = random.normal_matrix<double>(8, 3000);
  for (Index t = 1; t < truth.cols(); ++t) truth.col(t) += truth.col(t - 1);
  const Table observed = with_outages(random, truth, 0.15, 24);
  // Nothing beats the last value here. Offline, a straight line has 0.6 of its error.
  EXPECT_LT(mean_gap_error(fill(untracked(observed)), truth, observed),
            (offline() ? 0.65 : 1.08) * mean_gap_error(last_values(observed), truth, observed));
}

TEST_P(BothFillers, DoNotTrustAnExactFitOnAChannelWithALifeOfItsOwn) {
  Random random(14);
  Table truth = low_rank(random, 10, 600, 0);
  truth.row(0) = wandering(random, 1, 600, 0.99);
  Table observed = truth;
  for (Index t = 205; t < 595; t += 10) observed(0, t) = gap;
  EXPECT_LT(mean_gap_error(fill(with_oracle(observed, observed.array().isNaN().select(0, truth), 1)), truth, observed),
            0.2);
}

TEST_P(BothFillers, GiveStandardErrorsThatCoverTheTruth) {
  Random random(15);
  Table truth = rough(random, 10, 2500);
  truth.row(1) = truth.row(0) + 0.01 * random.normal_matrix<double>(1, 2500);
  const Table observed = with_blackouts(random, with_outages(random, truth, 0.15, 40));
  const Fills fills = fills_of(untracked(observed), offline());
  const Table misses = (fills.values - truth).cwiseAbs();
  const Table covered = (misses.array() <= 2 * fills.errors.array()).cast<double>();
  const Table none = Table::Zero(10, 2500);
  EXPECT_NEAR(mean_gap_error(covered, none, observed), 0.95, 0.025);
  EXPECT_TRUE((observed.array().isNaN() || fills.errors.array() == 0).all());

  // The twins' errors are small while one is read, and large while neither is.
  const auto only = [](const auto& chosen) { return Table(chosen.select(gap, Table::Zero(1, 2500))); };
  const Table alone = only(observed.row(0).array().isNaN() && !observed.row(1).array().isNaN());
  const Table both = only(observed.row(0).array().isNaN() && observed.row(1).array().isNaN());
  EXPECT_LT(mean_gap_error(fills.errors.row(0), none.row(0), alone),
            0.3 * mean_gap_error(fills.errors.row(0), none.row(0), both));
  EXPECT_GT(mean_gap_error(covered.row(0), none.row(0), both), 0.85);
}

INSTANTIATE_TEST_SUITE_P(Filling, BothFillers, testing::Bool(), FillerTest::name);

TEST(StreamingFills, DoNotDependOnLaterRows) {
  Random random(16);
  const Table observed = with_outages(random, rough(random, 6, 500), 0.1, 10);
  EXPECT_EQ(fills_of(untracked(observed.leftCols(317)), false).values,
            fills_of(untracked(observed), false).values.leftCols(317));
}

TEST(StreamingFills, KeepAStateThatStopsGrowing) {
  Random random(17);
  Monitor<double> monitor(2);
  const auto size_after = [&](Index rows) {
    monitor.push(with_outages(random, wandering(random, 2, rows, 0.9), 0.05, 10), {});
    return detail::real(detail::count(bytes_of(monitor)));
  };
  const double full = size_after(17000);
  EXPECT_LT(size_after(17000), 1.05 * full);
}

TEST(OfflineFills, HandOverEveryRowOnceInOrderAndRecallAChannelThatIsLongGone) {
  constexpr Index window = 16384;
  constexpr Index rows = 3 * window / 2;
  Random random(18);
  const Table truth = wandering(random, 1, rows, 0.9).replicate(2, 1).colwise() + Eigen::Vector2d(0, 5);
  Table observed = truth;
  observed.row(1).tail(rows - 5000).setConstant(gap);
  detail::Analysis analysis(2, {.scores = false});
  Index received = 0;
  double worst = 0;
  const detail::FillSink check = [&](const auto& row, const auto& estimates, const auto& /*errors*/) {
    EXPECT_EQ(row.row, received++);
    worst = std::max(worst, std::abs(estimates[1] - truth(1, row.row)));
  };
  each_evidence(untracked(observed), [&](const detail::Evidence& row) {
    if (row.row == 100) analysis.finish_offline(check);
    detail::Verdict verdict;
    analysis.push(row, false, verdict);
    analysis.push_offline(row, check);
    EXPECT_EQ(analysis.waiting_offline(), row.row + 1 - received);
    EXPECT_LT(analysis.waiting_offline(), window);
  });
  analysis.finish_offline(check);
  EXPECT_EQ(received, rows);
  EXPECT_LT(worst, 0.5);
}

TEST(OfflineFills, RepairAnOutlierFromBothSides) {
  Random random(19);
  const Table truth = low_rank(random, 12, 1200, 0.01) + wandering(random, 12, 1200, 0.99);
  Table observed = truth;
  Table where = truth;
  for (Index t = 300; t < 1190; t += 7) {
    observed(t % 12, t) += 40;
    where(t % 12, t) = gap;
  }
  Monitor<double> monitor(12);
  OfflineMonitor offline(monitor);
  Table cleaned(12, 1200);
  const auto keep = [&](const VectorView<double>& row, const MonitorResult<double>& result) {
    cleaned.col(result.row) = result.cleaned;
    EXPECT_EQ(result.filled, row);
    EXPECT_LT((result.cleaned + result.step.sparse - row).cwiseAbs().maxCoeff(), 1e-12);
  };
  offline.push(observed, keep);
  offline.finish(keep);
  // With the common factors known, the best error would be 0.08. The rest of the row alone leaves about 0.8.
  EXPECT_LT(mean_gap_error(cleaned, truth, where), 0.16);
}

}  // namespace
}  // namespace reprocs::tables
