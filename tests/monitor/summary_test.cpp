#include <gmock/gmock.h>

#include <reprocs/monitor/summarizer.hpp>

#include "tables.hpp"

namespace reprocs::tables {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;

Event event_on(Index channel, EventType type, Index row, Index began) {
  return {.type = type, .row = row, .began = began, .count = 1, .channels = {{.channel = channel, .share = 1}}};
}

TEST(TheSummary, NamesTheIncidentsAndTheWorstRowsAndChannels) {
  Random random(3);
  const Table truth = low_rank(random, 16, 800, 0);
  Table table = truth + 0.1 * random.normal_matrix<double>(16, 800);
  const double explained =
      1 - (0.01 / (table.colwise() - table.rowwise().mean()).array().square().rowwise().mean()).mean();
  table(3, 250) += 30;
  table.row(1).segment(600, 7).setConstant(gap);
  const std::vector<Event> told{
      event_on(3, EventType::outlier, 250, 250),        event_on(5, EventType::incident_began, 404, 400),
      event_on(5, EventType::fault_began, 407, 400),    event_on(5, EventType::fault_ended, 515, 500),
      event_on(6, EventType::incident_ended, 520, 500), {EventType::subspace_change, 700, 690, 0, {}},
      event_on(8, EventType::fault_began, 777, 770),    event_on(8, EventType::incident_began, 799, 798)};
  Vector<double> score = Vector<double>::Ones(800);
  score.segment(400, 100).setConstant(4);
  score(std::vector{250, 402, 798}) = Eigen::Vector3d(9, 5, 3);

  detail::Summarizer summarizer(16);
  each_evidence(with_oracle(table, truth, 1), [&](const detail::Evidence& row) {
    summarizer.push(row, score[row.row]);
    for (const Event& event : told) {
      if (event.row == row.row) summarizer.count({event});
    }
  });
  const Summary summary = summarizer.summary();
  EXPECT_THAT(summary.events, FieldsAre(1, 2, 0, 1, 2));
  EXPECT_THAT((std::vector{summary.rows, summary.gaps}), ElementsAre(800, 7));
  EXPECT_NEAR(summary.explained, explained, 0.003);
  EXPECT_THAT(summary.changes, ElementsAre(700));
  EXPECT_THAT(summary.incidents,
              ElementsAre(FieldsAre(400, 500, 402, 5, ElementsAre(testing::Field(&Reading::channel, 6))),
                          FieldsAre(798, std::nullopt, 798, 3, _)));
  ASSERT_EQ(summary.worst_rows.size(), 10U);
  EXPECT_THAT((std::vector{summary.worst_rows[0].row, summary.worst_rows[1].row, summary.worst_rows[2].row}),
              ElementsAre(250, 402, 798));
  EXPECT_THAT(summary.worst_channels, ElementsAre(FieldsAre(5, 100, _), FieldsAre(8, 30, _), FieldsAre(3, 1, _)));

  summarizer.restart_at(800);
  summarizer.count({event_on(8, EventType::fault_ended, 825, 810)});
  EXPECT_THAT(summarizer.summary().incidents, ElementsAre(FieldsAre(798, std::nullopt, _, _, _)));
  EXPECT_THAT(summarizer.summary().worst_channels, ElementsAre(FieldsAre(8, 10, _)));
}

TEST(TheSummary, AllowsForEventsThatComeSomeRowsLate) {
  const auto after_a_late_end = [](bool restart) {
    detail::Summarizer summarizer(2);
    each_evidence(untracked(Table::Zero(2, 200)), [&](const detail::Evidence& row) {
      summarizer.push(row, row.row == 30 ? 3 : row.row == 103 ? 50 : 1);
      if (row.row == 20) {
        summarizer.count({event_on(1, EventType::incident_began, 12, 10), event_on(1, EventType::fault_began, 12, 10)});
      }
      if (row.row == 104 && restart) summarizer.restart_at(105);
      if (row.row == 108) {
        summarizer.count(
            {event_on(1, EventType::incident_ended, 100, 70), event_on(1, EventType::fault_ended, 100, 70)});
      }
    });
    return summarizer.summary();
  };
  EXPECT_THAT(after_a_late_end(false).incidents, ElementsAre(FieldsAre(10, 70, 30, 3, _)));
  EXPECT_THAT(after_a_late_end(true).incidents, testing::IsEmpty());
  EXPECT_THAT(after_a_late_end(true).worst_channels, testing::IsEmpty());
}

TEST(TheSummary, KeepsTheWorstIncidentsOfALongStream) {
  detail::Summarizer summarizer(1);
  for (Index k = 0; k < 300; ++k) {
    Event ended = event_on(0, EventType::incident_ended, 10 * k + 5, 10 * k + 5);
    ended.score = k % 3 == 0 ? 9 : 3;
    summarizer.count({event_on(0, EventType::incident_began, 10 * k, 10 * k), ended});
  }
  EXPECT_EQ(summarizer.summary().events.incidents, 300);
  EXPECT_THAT(summarizer.summary().incidents,
              testing::AllOf(testing::SizeIs(100), testing::Each(testing::Field(&Incident::peak, 9))));
}

}  // namespace
}  // namespace reprocs::tables
