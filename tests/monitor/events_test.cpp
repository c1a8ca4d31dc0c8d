#include <string>

#include <gmock/gmock.h>

#include "told.hpp"

namespace reprocs::tables {
namespace {

using testing::ElementsAre;

class Events : public testing::Test {
 protected:
  [[nodiscard]] Tracked input() const { return with_oracle(table, truth, 0.5); }

  Random random{1};
  Table truth = low_rank(random, 16, 800, 0);
  Table table = truth + 0.1 * random.normal_matrix<double>(16, 800);
};

TEST_F(Events, ASpikeComesWithItsValueExpectationAndSigmas) {
  table(3, 400) = truth(3, 400) - 2;
  table(9, 400) = truth(9, 400) + 5;
  const std::vector<Event> found = events(input());
  ASSERT_THAT(told(found), ElementsAre("outlier 400 9 3"));
  EXPECT_EQ(found[0].row, 400);
  EXPECT_EQ(found[0].channels[1].value, table(3, 400));
  EXPECT_EQ(found[0].channels[1].expected, truth(3, 400));
  EXPECT_NEAR(found[0].channels[1].sigmas, 20, 2);
}

TEST_F(Events, AnOutlierCountsAllItsChannelsAndListsTen) {
  table.col(799).head(13).array() += 4;
  const std::vector<Event> found = events(input());
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].count, 13);
  EXPECT_EQ(found[0].channels.size(), 10U);
}

TEST_F(Events, AFaultGivesTwoEventsThroughGapsAndBriefRecoveries) {
  table.row(5).segment(300, 200).array() += 3;
  table.row(5).segment(350, 40).setConstant(gap);
  table.row(5).segment(420, 5) = truth.row(5).segment(420, 5);
  table(2, 302) += 3;
  EXPECT_THAT(told(events(input())), ElementsAre("outlier 302 2", "fault_began 300 5", "fault_ended 500 5"));
}

TEST_F(Events, WithoutHoldingEachComesAtItsOwnRow) {
  table.row(5).segment(300, 100).array() += 3;
  EXPECT_THAT(told(events(input(), {.hold_spikes = false})),
              ElementsAre("outlier 300 5", "fault_began 300 5", "fault_ended 400 5"));
}

TEST_F(Events, AFaultBecomesTheNewNormalAfterThePatience) {
  table.row(5).tail(500).array() += 3;
  const std::vector<Event> found = events(input(), {.patience = 200});
  EXPECT_THAT(told(found), ElementsAre("fault_began 300 5", "new_normal 300 5"));
  EXPECT_NEAR(detail::real(of_type(found, EventType::new_normal).at(0).row), 500, 2);
}

TEST_F(Events, ALoneSpikeIsNoIncidentHoweverWild) {
  table(3, 400) = -1e12;
  table(9, 600) += 5;
  EXPECT_THAT(told(events(input())), ElementsAre("outlier 400 3", "outlier 600 9"));
  EXPECT_THAT(incidents(events(input())), testing::IsEmpty());
}

TEST_F(Events, GapsAreNeverAlerts) {
  table = with_outages(random, table, 0.3, 100);
  table.middleCols(500, 50).setConstant(gap);
  EXPECT_TRUE(events(tracked(table)).empty());
}

TEST_F(Events, TheAdaptiveTrackersFindingsAreToldApart) {
  table(7, 250) += 4;
  table.row(2).segment(300, 60).array() -= 4;
  table.rightCols(300) = low_rank(random, 16, 300, 0.1);
  std::vector<Event> found = events(tracked(table));
  const auto change = [](const Event& event) { return event.type == EventType::subspace_change; };
  ASSERT_EQ(std::count_if(found.begin(), found.end(), change), 1);
  EXPECT_NEAR(detail::real(std::find_if(found.begin(), found.end(), change)->began), 500, 10);
  std::erase_if(found, [](const Event& event) { return event.row >= 500; });
  EXPECT_THAT(told(found), ElementsAre("outlier 250 7", "fault_began 300 2", "fault_ended 360 2"));
}

TEST_F(Events, FrequentSpikesThatStandClearOfTheNoiseAreAllReported) {
  for (Index t = 100; t < 800; t += 5) table(t % 3, t) += 20;
  EXPECT_EQ(events(input()).size(), 140U);
}

TEST_F(Events, HeavyTailsDoNotFlood) {
  for (Index i = 0; i < table.size(); ++i) {
    table(i) = truth(i) + 0.1 * random.normal() * std::exp(0.8 * random.normal());
  }
  table(0, 700) += 20;
  const Tracked steps = input();
  ASSERT_GT(
      std::count_if(steps.steps.begin(), steps.steps.end(), [](const auto& step) { return !step.support.empty(); }),
      250);
  const std::vector<std::string> found = told(events(steps));
  EXPECT_LT(found.size(), 80U);
  EXPECT_THAT(found, testing::Contains("outlier 700 0"));
}

TEST_F(Events, AChannelThatWakesFromAFlatSpellGetsAScale) {
  truth.row(0).setZero();
  table.row(0).head(300) *= 1e-14;
  table.row(0).tail(500) = 0.25 * random.normal_matrix<double>(1, 500);
  EXPECT_LT(of_type(events(input()), EventType::outlier).back().row, 600);
  table(0, 790) = 5;
  EXPECT_THAT(told(events(input(), {.patience = 100})), testing::Contains("outlier 790 0"));
}

TEST_F(Events, SensitivitySetsTheLeastSigmas) {
  table(1, 400) = truth(1, 400) + 0.8;
  EXPECT_EQ(events(input()).size(), 1U);
  EXPECT_TRUE(events(input(), {.sensitivity = 0.5}).empty());
}

}  // namespace
}  // namespace reprocs::tables
