// The adaptive tracker on tables that behave as plants and loggers do. It must never destroy a good reading.
#include <algorithm>
#include <functional>
#include <numbers>

#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

class RealLife : public testing::TestWithParam<std::uint64_t> {
 protected:
  static constexpr Index rows = 4000;

  /// Series of variance 1, with this correlation between neighbours.
  Matrix<double> slow(Index count, double persistence) {
    Matrix<double> series = random.normal_matrix<double>(count, rows);
    for (Index t = 1; t < rows; ++t) {
      series.col(t) = persistence * series.col(t - 1) + std::sqrt(1 - persistence * persistence) * series.col(t);
    }
    return series;
  }

  Matrix<double> plant(Index channels = 24, Index rank = 3, double persistence = 0) {
    const Matrix<double> loadings = random.normal_matrix<double>(channels, rank);
    return detail::Products<double>::product(loadings, slow(rank, persistence)).array() + 10;
  }

  Matrix<double> noisy(const Matrix<double>& table) { return sim::with_noise(random, table, 0.1); }

  /// A spike in one channel of every 29th row from `first` on.
  Matrix<double> lone_spikes(Index channels, double size, Index first = 200) {
    Matrix<double> added = Matrix<double>::Zero(channels, rows);
    for (Index t = first; t < rows; t += 29) added(random.below(channels), t) = size;
    return added;
  }

  static Outcome track(const Matrix<double>& table) {
    Adaptive<double> tracker(table.rows());
    return run(tracker, table);
  }

  static double share_altered(const MatrixView<double>& sparse) { return (sparse.array() != 0).cast<double>().mean(); }

  static double share_found(const Outcome& outcome, const Matrix<double>& added) {
    const auto found = (outcome.sparse.topRows(added.rows()).array() != 0 && added.array() != 0).count();
    return detail::real(found) / detail::real((added.array() != 0).count());
  }

  Random random{GetParam()};
};

TEST_P(RealLife, RowsThatGoOnVaryingAreReadingsThoughOneChannelSaturates) {
  Matrix<double> frames = noisy(plant(12)).leftCols(600);
  frames.rightCols(200).array() += 1e4;
  frames.row(0).tail(200).setConstant(1e4);
  Adaptive<double> tracker(12);
  for (Index t = 0; t < 430; ++t) tracker.push(frames.col(t));
  EXPECT_NE(tracker.push(frames.col(430)).status, Status::undetermined);
}

TEST_P(RealLife, TheOrderOfTheChannelsMakesNoDifference) {
  const Matrix<double> frames = (noisy(plant(40)) + 0.3 * slow(40, 0.99) + lone_spikes(40, 20)).leftCols(900);
  const Matrix<double> reversed = track(frames.colwise().reverse()).cleaned.colwise().reverse();
  EXPECT_LT((track(frames).cleaned - reversed).cwiseAbs().maxCoeff(), 1e-6);
}

TEST_P(RealLife, ABurstThatIsPlayedAgainIsNoState) {
  Matrix<double> loop = noisy(plant()).leftCols(400);
  loop.row(2).segment(300, 30) += random.uniform_matrix<double>(1, 30, 20, 60);
  EXPECT_LT(track(loop.replicate(1, 8)).cleaned.row(2).maxCoeff(), 25);
}

TEST_P(RealLife, AnErrorValueThatRecursIsNoState) {
  Matrix<double> frames = noisy(plant());
  for (Index t = 500; t < 3500; t += 500) frames.row(2).segment(t, 20).setConstant(-999);
  EXPECT_GT(track(frames).cleaned.row(2).minCoeff(), -50);
}

TEST_P(RealLife, GapsDoNotLengthenTheTimeForWhichAJumpIsReplaced) {
  Matrix<double> frames = random.normal_matrix<double>(3, 700);
  frames.row(1).tail(200).array() += 40;
  for (Index t = 501; t < 700; t += 2) frames(1, t) = gap;
  EXPECT_EQ(track(frames).cleaned(1, 554), frames(1, 554));
}

INSTANTIATE_TEST_SUITE_P(Seeds, RealLife, testing::Values(1, 2, 3));

TEST_P(RealLife, ChannelsWithLivesOfTheirOwnAreLeftAlone) {
  double set_point = 0;
  const std::vector<std::function<double(Index)>> lives{
      [&](Index t) { return t % 90 < 25 ? 40 + random.normal() : 0; },                            // A pump.
      [](Index t) { return std::round(18 + 3 * std::sin(detail::real(t) / 300)); },               // A rounded gauge.
      [&](Index /*t*/) { return random.uniform() < 0.1 ? -std::log(1 - random.uniform()) : 0; },  // Rain.
      [&](Index t) { return t % 250 == 0 ? set_point = detail::real(random.below(5)) : set_point; },
      [](Index t) { return t % 140 >= 100 ? 1.0 : 0.0; },          // A weekend.
      [](Index t) { return std::floor(detail::real(t) / 110); }};  // A disk that fills.
  const Matrix<double> added = lone_spikes(24, 3);
  Matrix<double> table(30, rows);
  table.topRows(24) = noisy(plant()) + added;
  for (Index k = 0; k < 6; ++k) {
    for (Index t = 0; t < rows; ++t) table(24 + k, t) = detail::at(lives, k)(t);
  }
  const Outcome outcome = track(table);
  for (Index k = 0; k < 6; ++k) EXPECT_LT(share_altered(outcome.sparse.row(24 + k)), 0.01) << k;
  EXPECT_GT(share_found(outcome, added), 0.97);
}

TEST_P(RealLife, ThePumpsOffIsAStateThoughTheOthersExplainItsOn) {
  Matrix<double> table = noisy(plant());
  for (Index t = 0; t < rows; ++t) table(5, t) = t % 400 >= 340 ? 0 : table(5, t);
  EXPECT_LT(share_altered(track(table).sparse.row(5).tail(rows - 1200)), 0.005);  // It is off for 15% of them.
}

TEST_P(RealLife, ALoneSpikeIsFoundAmongFewChannels) {
  for (const Index channels : {6, 8, 11, 16}) {
    Matrix<double> loadings(channels, 2);
    for (Index i = 0; i < channels; ++i) {
      const double angle = std::numbers::pi * detail::real(i) / detail::real(channels);
      loadings.row(i) = std::exp(0.7 * random.normal()) * Eigen::RowVector2d(std::cos(angle), std::sin(angle));
    }
    const Matrix<double> added = lone_spikes(channels, 5);
    const Matrix<double> table = noisy(detail::Products<double>::product(3 * loadings, slow(2, 0.9)));
    EXPECT_GT(share_found(track(table + added), added), 0.97) << channels;
  }
}

TEST_P(RealLife, RowsOfAnErrorValueAreReplacedAndHarmNothing) {
  const Matrix<double> truth = plant();
  Matrix<double> table = noisy(truth);
  for (const auto& [first, length] : {std::pair(100, 20), {700, 1}, {1500, 300}}) {
    table.middleCols(first, length).setConstant(-999);
  }
  table.col(2500).head(16).setConstant(-999);
  const Outcome outcome = track(table);
  EXPECT_LT((outcome.cleaned - truth).cwiseAbs().maxCoeff(), 20);
  EXPECT_EQ(outcome.statuses[1799], Status::undetermined);
  EXPECT_LT((outcome.low_rank - truth).middleCols(1800, 700).cwiseAbs().maxCoeff(), 0.5);
  EXPECT_THAT(outcome.changes, testing::IsEmpty());
}

TEST_P(RealLife, ASensorThatComesBackIsBelievedAtOnce) {
  for (const double dead : {-999.0, 0.0}) {
    for (const auto& [first, end] : {std::pair(0, 120), {0, 500}, {600, 900}, {600, 2400}}) {
      Matrix<double> table = noisy(plant());
      table.row(3).segment(first, end - first).setConstant(dead);
      const Outcome outcome = track(table);
      EXPECT_LE((outcome.sparse.row(3).tail(rows - end).array().abs() > 3).count(), 10) << dead << ' ' << end;
      EXPECT_LT((outcome.low_rank - table).row(3).tail(500).cwiseAbs().maxCoeff(), 1) << dead << ' ' << end;
    }
  }
}

TEST_P(RealLife, SolarPanelsAreFittedByDay) {
  for (const double night_noise : {0.0, 0.01}) {
    Matrix<double> sun = (0.7 + 0.1 * slow(1, 0.9).array()).max(0.1);
    for (Index t = 0; t < rows; ++t)
      sun(0, t) *= std::max(0.0, -std::cos(detail::real(t) * std::numbers::pi / 12) - 0.2);
    const Matrix<double> truth = detail::Products<double>::product(random.uniform_matrix<double>(16, 1, 50, 100), sun);
    const Matrix<double> added = lone_spikes(16, 40);
    const Matrix<double> table = truth.array() + (0.02 * truth.array() + night_noise) * slow(16, 0).array();
    const Outcome outcome = track(table + added);
    EXPECT_LT(outcome.error(truth, 0), 0.02) << night_noise;
    EXPECT_GT(share_found(outcome, added), 0.97) << night_noise;
    EXPECT_LT(share_altered((added.array() == 0).select(outcome.sparse, 0)), 0.002) << night_noise;
    EXPECT_THAT(outcome.changes, testing::IsEmpty()) << night_noise;
  }
}

TEST_P(RealLife, AShutdownAndAFirstStartAreKept) {
  for (const Index first : {0, 2000}) {
    Matrix<double> table = 1000 * plant();
    table.middleCols(first, 400).setZero();
    EXPECT_LT(share_altered(track(table + slow(24, 0)).sparse.middleCols(first, 800)), 0.02) << first;
    EXPECT_LT(share_altered(track(table).sparse.middleCols(first, 800)), 0.001) << first;  // Exactly 0 while off.
  }
}

TEST_P(RealLife, ARankAboveTheCapCostsAccuracyGradually) {
  const Matrix<double> truth = plant(120, 50) / std::sqrt(50.0);
  const Matrix<double> centred = truth.colwise() - truth.rowwise().mean();
  const Vector<double> spectrum = detail::symmetric_eigen(detail::Small::outer(centred, centred) / rows).values;
  const Outcome outcome = track(noisy(truth));
  const double error = (outcome.low_rank - truth).rightCols(2000).squaredNorm() / 2000;
  EXPECT_LT(std::sqrt(error / spectrum.tail(120 - 40).sum()), 1.5);
  EXPECT_EQ(outcome.statuses.back(), Status::rank_capped);
}

TEST_P(RealLife, ModesThatTakeTurnsAreLearnedOnce) {
  for (const Index modes : {2, 3}) {
    Matrix<double> truth(48, rows);
    for (Index mode = 0; mode < modes; ++mode) {
      const Matrix<double> frames = plant(48).colwise() + random.normal_matrix<double>(48, 1).col(0);
      for (Index t = 0; t < rows; ++t) {
        if (t / 400 % modes == mode) truth.col(t) = frames.col(t);
      }
    }
    const Outcome outcome = track(noisy(truth));
    EXPECT_EQ(detail::count(outcome.changes), modes);
    EXPECT_LT((outcome.low_rank - truth).rightCols(rows - 400 * modes - 200).cwiseAbs().maxCoeff(), 1) << modes;
  }
}

TEST_P(RealLife, SlowNoiseQuietNightsAndCountersAreNoChanges) {
  Matrix<double> nights = noisy(plant(32)).array() - 10;
  for (Index t = 0; t < rows; ++t) nights.col(t) *= t % 1000 < 450 ? 0.1 : 1;
  Matrix<double> counters = plant(32, 3, 0.9) + slow(32, 0);
  for (Index t = 1; t < rows; ++t) counters.col(t) += counters.col(t - 1);
  EXPECT_LE(track(plant(32) + 0.1 * slow(32, 0.95)).changes.size(), 1U);
  EXPECT_LE(track(plant(32, 3, 0.995) + 0.1 * slow(32, 0.99)).changes.size(), 1U);
  EXPECT_LE(track(nights).changes.size(), 1U);
  EXPECT_LE(track(counters).changes.size(), 1U);
}

TEST_P(RealLife, HeavyTailsAndGradualJamsAreKeptWhileSpikesAreMended) {
  Matrix<double> table = plant(24, 2, 0.9) + 0.3 * slow(24, 0.9);
  table.array() += 0.03 * slow(24, 0).array() * (0.8 * slow(24, 0).array()).exp();
  for (Index t = 0; t < rows; ++t) table(7, t) -= 8 * std::exp(-detail::square(detail::real(t % 700 - 500) / 40));
  const Matrix<double> added = lone_spikes(24, 15);
  const Outcome outcome = track(table + added);
  EXPECT_LT(share_altered((added.array() == 0).select(outcome.sparse, 0)), 0.002);
  EXPECT_LT((outcome.cleaned - table).cwiseAbs().sum() / added.sum(), 0.15);
}

TEST_P(RealLife, AWalkIsMendedFromItsOwnPastAndAStepInItIsSoonBelieved) {
  Matrix<double> table = slow(4, 0.999);
  table.row(1).tail(2000).array() += 3;
  Matrix<double> added = Matrix<double>::Zero(4, rows);
  for (Index t = 300; t < rows; t += 97) added(2, t) = 1;  // Well within its range.
  const Matrix<double> damaged = table + added;
  const Outcome outcome = track(damaged);
  EXPECT_GT(share_found(outcome, added), 0.65);  // Those that land on the fit might be the end of a fault.
  EXPECT_LT((outcome.sparse.array() != 0).select(outcome.cleaned - table, 0).row(2).cwiseAbs().maxCoeff(), 0.3);
  EXPECT_THAT((outcome.sparse.row(1).array() != 0).count(), testing::AllOf(testing::Gt(0), testing::Le(50)));
  EXPECT_TRUE(decompose(damaged).sparse.row(1).isZero(0)) << "hindsight puts the readings back";
}

TEST_P(RealLife, AFrozenTrackerStillFollowsEachChannelsPast) {
  Matrix<double> table = slow(4, 0.999);
  Adaptive<double> tracker(4);
  run(tracker, table.leftCols(2000));
  tracker.freeze();
  table(2, 3000) += 4;
  const Outcome outcome = run(tracker, table.rightCols(2000));
  EXPECT_NEAR(outcome.sparse(2, 1000), 4, 0.25);
  EXPECT_LT(share_altered(outcome.sparse), 0.001);
}

}  // namespace
}  // namespace reprocs::test
