// What an operator is paged by: the faults and incidents of plants, and the things that are neither.
#include <numbers>

#include <gmock/gmock.h>

#include "told.hpp"

namespace reprocs::tables {
namespace {

using detail::real;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

auto between(Index low, Index high) { return testing::AllOf(testing::Ge(low), testing::Le(high)); }

/// The parameter is the seed.
class Alarms : public testing::TestWithParam<int> {
 protected:
  static constexpr Index rows = 4000;
  static constexpr double noise = 0.1;

  Table plant(Index channels, double persistence = 0.9) {
    const Table loadings = random.normal_matrix<double>(channels, 3);
    return detail::Small::product(loadings, wandering(random, 3, rows, persistence)).array() + 10;
  }

  Table noisy(const Table& signal) { return signal + noise * random.normal_matrix<double>(signal.rows(), rows); }

  /// With the default tracker. It is frozen from row `frozen_from` on.
  static Watched monitored(const Table& table, Index frozen_from = rows, MonitorOptions options = {}) {
    options.fills = false;
    Monitor<double> monitor(table.rows(), options);
    Watched result{Vector<double>(rows), {}};
    const auto keep = [&result](const VectorView<double>& /*row*/, const MonitorResult<double>& answer) {
      result.scores[answer.row] = answer.score;
      result.events.insert(result.events.end(), answer.events.begin(), answer.events.end());
    };
    monitor.push(table.leftCols(frozen_from), keep);
    monitor.freeze();
    monitor.push(table.rightCols(rows - frozen_from), keep);
    return result;
  }

  /// The rows of the events of this type that put the channel first.
  static std::vector<Index> naming(const std::vector<Event>& list, EventType type, Index channel) {
    std::vector<Index> found;
    for (const Event& event : of_type(list, type)) {
      if (event.channels.at(0).channel == channel) found.push_back(event.row);
    }
    return found;
  }

  Random random{static_cast<std::uint64_t>(GetParam())};
  Table table = noisy(plant(30));
};

TEST_P(Alarms, ASlowDriftIsAFaultWithNoAllClear) {
  table.row(8).tail(1000) += Vector<double>::LinSpaced(1000, 0, 30 * noise).transpose();
  for (const Index frozen_from : {rows, Index{2000}}) {
    const std::vector<Event> found = monitored(table, frozen_from).events;
    EXPECT_THAT(naming(found, EventType::fault_began, 8), ElementsAre(between(3000, 3400)));
    EXPECT_THAT(of_type(found, EventType::fault_ended), IsEmpty());
  }
}

TEST_P(Alarms, AGrowingSwingIsAFault) {
  for (Index t = 0; t < 1000; ++t) table(5, 3000 + t) += 30 * noise * real(t) / 1000 * std::sin(0.3 * real(t));
  const std::vector<Event> found = monitored(table).events;
  EXPECT_THAT(naming(found, EventType::fault_began, 5), ElementsAre(between(3000, 3500)));
  EXPECT_THAT(of_type(found, EventType::fault_ended), IsEmpty());
}

TEST_P(Alarms, AStuckSensorIsAFaultUntilItMovesWhetherOrNotTheOthersPredictIt) {
  table = noisy(plant(30, 0.999));
  table.row(29) = wandering(random, 1, rows, 0.9);
  table.row(4).segment(1000, 1500).setConstant(table(4, 999));
  table.row(29).tail(500).setConstant(table(29, 3499));
  const std::vector<Event> found = monitored(table).events;
  EXPECT_THAT(naming(found, EventType::fault_began, 4), ElementsAre(between(1000, 1030)));
  EXPECT_THAT(naming(found, EventType::fault_ended, 4), ElementsAre(between(2500, 2600)));
  EXPECT_THAT(naming(found, EventType::fault_began, 29), ElementsAre(between(3500, 3530)));
}

TEST_P(Alarms, ASensorThatSticksTwiceAtOneValueIsAnnouncedTwice) {
  table.row(29) = wandering(random, 1, rows, 0.9);
  for (const Index first : {1000, 2000}) table.row(29).segment(first, 100).setConstant(0.1);
  EXPECT_THAT(naming(monitored(table).events, EventType::fault_began, 29),
              ElementsAre(between(1000, 1040), between(2000, 2040)));
}

TEST_P(Alarms, AHuntingValveIsOneIncidentThatNamesItEachTime) {
  for (const Index first : {1500, 3000}) {
    for (Index t = 0; t < 800; ++t) table(5, first + t) += 15 * noise * std::sin(1.3 * real(t));
  }
  const Watched result = monitored(table);
  ASSERT_THAT(incidents(result.events), ElementsAre(Pair(between(1480, 1520), between(2280, 2350)),
                                                    Pair(between(2980, 3020), between(3780, 3850))));
  EXPECT_EQ(naming(result.events, EventType::incident_began, 5).size(), 2U);
  const Event ended = of_type(result.events, EventType::incident_ended).at(0);
  EXPECT_EQ(ended.score, result.scores.segment(1480, 900).maxCoeff());
  EXPECT_GT(ended.channels.at(0).share, 0.5);
}

TEST_P(Alarms, OnlyTheWildChannelIsBlamedThoughItBendsEveryPrediction) {
  for (Index t = 2000; t < 2100; ++t) table(3, t) = -999 + random.normal();
  const Watched result = watched(untracked(table));
  EXPECT_THAT(told(result.events), ElementsAre("fault_began 2000 3", "fault_ended 2100 3"));
  EXPECT_THAT(incidents(result.events), ElementsAre(Pair(between(1990, 2000), between(2100, 2130))));
  EXPECT_NEAR(of_type(result.events, EventType::fault_began).at(0).channels.at(0).expected, 10, 8);
}

TEST_P(Alarms, FrozenAFaultKeepsItsScoreForEver) {
  table.topRightCorner(3, 2500).array() += 20 * noise;
  const Watched result = monitored(table, 1000);
  EXPECT_GT(result.scores.tail(2400).minCoeff(), result.scores.segment(500, 1000).maxCoeff());
  EXPECT_THAT(incidents(result.events), ElementsAre(Pair(between(1490, 1505), -1)));
  EXPECT_THAT(of_type(result.events, EventType::new_normal), IsEmpty());
}

TEST_P(Alarms, AnIncidentLastsForThePatienceAndThenBecomesTheNewNormal) {
  Table louder = table;
  louder.rightCols(2000) += 10 * noise * random.normal_matrix<double>(30, 2000);
  table.topRightCorner(3, 2000).array() += 20 * noise;
  for (const Table& changed : {table, louder}) {
    const std::vector<Event> found = monitored(changed, rows, {.patience = 400}).events;
    EXPECT_THAT(incidents(found), ElementsAre(Pair(between(1990, 2005), between(2400, 3000))));
  }
}

TEST_P(Alarms, CorruptRowsAreAnnouncedAndTeachNothing) {
  const Vector<double> sound = watched(untracked(table)).scores;
  const Table truth = table;
  table.col(1000).setConstant(-999);
  table.middleCols(1500, 1200).setConstant(-999);
  Tracked input = with_oracle(table, truth, 100);
  for (Step<double>& step : input.steps) {
    if (!step.support.empty()) step.status = Status::undetermined;
  }
  const Watched result = watched(input);
  EXPECT_THAT(incidents(result.events), ElementsAre(Pair(between(990, 1000), between(1001, 1030)),
                                                    Pair(between(1490, 1500), between(2700, 2730))));
  EXPECT_LT((result.scores - sound).tail(1000).cwiseAbs().maxCoeff(), 0.2);
}

TEST_P(Alarms, SensitivityMovesTheThreshold) {
  table.middleCols(3000, 100) += 2 * noise * random.normal_matrix<double>(30, 100);
  EXPECT_THAT(incidents(events(untracked(table), {.sensitivity = 0.3})), IsEmpty());
  EXPECT_THAT(incidents(events(untracked(table), {.sensitivity = 1.5})),
              testing::Contains(Pair(between(2980, 3050), between(3090, 3200))));
}

TEST_P(Alarms, PlainHeavyTailedCountedAndSolarTablesAreQuiet) {
  const Table signal = plant(30);
  const Table heavy = signal.unaryExpr([this](double value) {
    const double spread = random.normal_matrix<double>(3, 1).norm() / std::sqrt(3.0);  // Student's t(3).
    return value + 0.06 * random.normal() / spread;
  });
  const Table counts = signal.unaryExpr([this](double value) {
    double arrivals = 0;  // Of a Poisson process.
    for (double left = 2 * std::exp(0.3 * (value - 10)); (left += std::log(1 - random.uniform())) > 0;) ++arrivals;
    return arrivals;
  });
  Table solar = (1 + 0.02 * random.normal_matrix<double>(20, rows).array()).matrix();
  const Table cloud = wandering(random, 1, rows, 0.95);
  for (Index t = 0; t < rows; ++t) {
    const double sun = std::max(0.0, -std::cos(real(t) * std::numbers::pi / 12) - 0.05);
    solar.col(t) *= sun * std::clamp(0.7 + 0.2 * cloud(t), 0.1, 1.0);
  }
  for (const Table& quiet : {table, heavy, counts, solar}) {
    const std::vector<Event> found = monitored(quiet).events;
    EXPECT_LE(incidents(found).size(), 1U);
    EXPECT_LE(of_type(found, EventType::fault_began).size(), 1U);
  }
}

TEST_P(Alarms, RoutineSwitchingIsNoEventEvenIfItStartsLate) {
  for (Index t = 0; t < rows; ++t) {
    table(0, t) = t % 100 < 30 ? 50 + random.normal() : 0;
    table(1, t) = t % 100 < 30 ? 1 : 0;
    table(2, t) = t >= 600 && t % 170 < 40 ? 20 + random.normal() : 0;
  }
  std::vector<Event> found = events(untracked(table));
  std::erase_if(found, [](const Event& event) { return event.row < 1500; });
  EXPECT_THAT(found, IsEmpty());
}

TEST_P(Alarms, ModesThatTakeTurnsBecomeOrdinaryThoughNoneLastsForThePatience) {
  const Table other = noisy(plant(30)).colwise() + 2 * random.normal_matrix<double>(30, 1).col(0);
  for (Index first = 300; first + 300 <= rows; first += 600)
    table.middleCols(first, 300) = other.middleCols(first, 300);
  const std::vector<Event> found = events(untracked(table));
  EXPECT_THAT(of_type(found, EventType::fault_began), IsEmpty());
  EXPECT_LT(found.at(found.size() - 1).row, 2000);
}

TEST_P(Alarms, ADriftIsFoundInAChannelThatNoOtherPredicts) {
  table.row(8) = random.normal_matrix<double>(1, rows);
  table.row(8).tail(1000) += Vector<double>::LinSpaced(1000, 0, 10).transpose();
  EXPECT_THAT(naming(events(untracked(table)), EventType::fault_began, 8), ElementsAre(between(3000, 3700)));
}

TEST_P(Alarms, AWildSpikeLeavesTheScoreAsItWas) {
  table.row(6).tail(200).array() += 15 * noise;
  const Vector<double> sound = scores(untracked(table));
  const Table truth = table;
  table(3, 500) = -999;
  const Vector<double> ratios = scores(with_oracle(table, truth, 100)).cwiseQuotient(sound).tail(1000);
  EXPECT_GT(ratios.minCoeff(), 0.75);
  EXPECT_LT(ratios.maxCoeff(), 1.25);
}

TEST_P(Alarms, SlowChannelsThatJoinLateAreNoEvent) {
  table.topRows(4) = wandering(random, 4, rows, 0.97);
  table.topLeftCorner(4, 2000).setConstant(gap);
  EXPECT_THAT(events(untracked(table)), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Alarms, testing::Values(1, 2));

TEST(WideAlarms, OneChannelAmongManyIsNamed) {
  Random random(1);
  Table table = low_rank(random, 700, 700, 0.1);
  table.row(412).segment(500, 100).array() += 1.5;
  const std::vector<Event> found = events(untracked(table));
  ASSERT_THAT(told(found), ElementsAre("fault_began 500 412", testing::StartsWith("fault_ended")));
  EXPECT_THAT(of_type(found, EventType::fault_ended).at(0).began, between(600, 640));
}

}  // namespace
}  // namespace reprocs::tables
