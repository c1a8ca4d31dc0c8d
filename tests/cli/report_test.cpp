#include <optional>

#include "examples/cli/messages.hpp"
#include "examples/cli/report/charts.hpp"
#include "examples/cli/report/page.hpp"
#include "examples/cli/track/timestamps.hpp"
#include "plant.hpp"

namespace reprocs::cli::testing {
namespace {

using Report = Plant;

TEST_F(Report, IsOnePageInWhichNamesStayText) {
  put("<i>.csv", header().replace(header().find("pump3"), 5, "<script>'&") + csv(0, rows));
  track("'<i>.csv' --report r.html");
  const std::string page = get("r.html");
  EXPECT_THAT(page, AllOf(HasSubstr("<h3>&#60;script&#62;&#39;&#38;</h3>"), HasSubstr("<h3>pump7</h3>"),
                          HasSubstr("class='bar'"), HasSubstr("<rect class='fault'"), HasSubstr(stamp(spike_row))));
  for (const std::string unwanted : {"<script", "<i>", "src=", "href=", "url(", "nan", "inf"}) {
    EXPECT_THAT(page, Not(HasSubstr(unwanted)));
  }
}

TEST_F(Report, IsValidUtf8WhateverTheInputIs) {
  put("d\xE9.csv", header().replace(header().find("pump3"), 5, "\xB0\x43 d\xE9") + csv(0, rows));
  track("d*.csv --report r.html");
  EXPECT_NO_THROW(static_cast<void>(nlohmann::json(get("r.html")).dump()));
  EXPECT_THAT(get("r.html"), HasSubstr("\uFFFDC d\uFFFD"));
}

TEST_F(Report, CopesWithOneConstantRow) {
  put("tiny.csv", "a,b\n1,1\n");
  track("tiny.csv --report r.html");
  EXPECT_THAT(get("r.html"), AllOf(HasSubstr("no low-rank structure"), Not(HasSubstr("nan"))));
}

TEST_F(Report, LeadsWithTheIncident) {
  const std::string summary = track("plant.csv");
  EXPECT_THAT(lines_of(summary).at(0), ::testing::MatchesRegex("[12] incidents? in 700 rows"));
  EXPECT_THAT(summary, ::testing::ContainsRegex(stamp(fault_row) + " +2026-03-01 09:[0-9]+ +[0-9]+ +[0-9.]+ +pump3 "));
  track("plant.csv --report r.html");
  EXPECT_THAT(get("r.html"), AllOf(HasSubstr(", from " + stamp(fault_row)), HasSubstr("<h3>pump3: "),
                                   HasSubstr("class='threshold'"), HasSubstr("class='incident'")));
}

/// A made-up run, in which the first channel switches on every row.
class Recorded : public ::testing::Test {
 protected:
  void record(Index channels, Index rows) {
    recording.emplace(channels);
    for (Index channel = 0; channel < channels; ++channel) names.push_back(concat("plant.north.temperature_", channel));
    MonitorResult<double> result;
    result.step.low_rank = Vector<double>::Zero(channels);
    result.threshold = 2;
    Vector<double> row = Vector<double>::Zero(channels);
    for (result.row = 0; result.row < rows; ++result.row) {
      row[0] = static_cast<double>(result.row % 2);
      result.score = 1;
      result.events.clear();
      if (result.row % 97 == 3) {  // A spike is announced once it has proved to be no fault.
        result.events.push_back({EventType::outlier, result.row - 3, 0, 1, {{.channel = result.row / 97 % channels}}});
      }
      for (const Incident& incident : summary.incidents) add_incident(incident, result);
      recording->add(row, result, "");
    }
    recording->finish({});
    summary.rows = rows;
  }

  static void add_incident(const Incident& incident, MonitorResult<double>& result) {
    if (result.row == incident.peak_row) result.score = incident.peak;
    if (result.row == incident.began + 5)
      result.events.push_back({EventType::incident_began, result.row, incident.began, 0, {}});
    if (incident.ended == result.row - 20) {
      result.events.push_back({EventType::incident_ended, result.row, *incident.ended, 0, {}, incident.peak});
    }
  }

  void plan(Index began, std::optional<Index> ended, double peak) {
    summary.incidents.push_back(
        {began, ended, began + 1, peak, {{.channel = 1, .share = 0.5}, {.channel = 0, .share = 0.4}}});
  }

  [[nodiscard]] Findings findings() const {
    return {"made up", summary, model, tally, names, timestamps, summary.rows};
  }

  Summary summary;
  FinalModel model;
  Tally tally;
  Timestamps timestamps;
  std::vector<std::string> names;
  std::optional<Recording> recording;
};

TEST_F(Recorded, TheWorstIncidentsOfAMillionRowsAreSeenRowByRow) {
  for (Index i = 0; i < 7; ++i) plan(100'000 * (i + 1), 100'000 * (i + 1) + 30, static_cast<double>(3 + 3 * i % 7));
  plan(990'000, std::nullopt, 2.5);
  record(2, 1'000'000);
  const auto found = findings();
  const std::vector<const Incident*> worst = worst_incidents(found, charted_incidents);
  ASSERT_EQ(worst.size(), charted_incidents);
  for (const Incident* incident : worst) {
    const Timeline& view = recording->around(*incident);
    EXPECT_TRUE(incident->peak >= 6 || !incident->ended);
    EXPECT_EQ(view.first_row(), incident->began - (incident->ended ? 60 : 512));
    EXPECT_EQ(view.rows_per_span(), incident->ended ? 1 : 8);
    EXPECT_EQ(detail::at(view.spans(), (incident->peak_row - view.first_row()) / view.rows_per_span()).score.high,
              incident->peak);
  }
  const Timeline& whole = recording->whole();
  EXPECT_EQ(detail::at(whole.spans(), 300'001 / whole.rows_per_span()).score.high, 9);
  const std::string page = report_page(findings(), *recording);
  EXPECT_THAT(page,
              AllOf(HasSubstr("8 incidents in 1000000 rows, the last still going on"), HasSubstr("Only its start")));
  EXPECT_LT(page.size(), 500'000);
}

TEST_F(Recorded, AChannelThatSwitchesIsDrawnAsItsRange) {
  record(2, 5000);
  for (const Timeline::Span& span : recording->whole().spans()) {
    EXPECT_EQ(std::pair(span.channels[0].observed.low, span.channels[0].observed.high), std::pair(0.0, 1.0));
  }
  EXPECT_THAT(channel_chart(recording->whole(), findings(), 0), HasSubstr("class='observed band'"));
  EXPECT_THAT(channel_chart(recording->whole(), findings(), 1), HasSubstr("class='observed'"));
}

TEST_F(Recorded, TheMapLabelsEveryChannelThatItShows) {
  record(100, 97 * 45);
  const std::string page = report_page(findings(), *recording);
  EXPECT_THAT(page, HasSubstr("45 of 100 channels had some; the worst 40 are shown"));
  for (int channel = 0; channel < 45; ++channel) {
    EXPECT_EQ(page.find(concat("ure_", channel, "</text>")) != std::string::npos, channel < 40) << channel;
  }
}

TEST(Timestamps, KeepOnlyTheLatestAndTheNamed) {
  Timestamps stamps;
  for (std::int64_t row = 0; row < 20'000; ++row) {
    stamps.add(row, std::to_string(row));
    if (stamps.crowded()) stamps.forget_all_but({5});
  }
  EXPECT_EQ(stamps.at(5), "5");
  EXPECT_EQ(stamps.at(6), "");
  EXPECT_EQ(stamps.at(19'000), "19000");
}

}  // namespace
}  // namespace reprocs::cli::testing
