#include <limits>

#include "examples/cli/report/charts.hpp"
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
                          HasSubstr("Spectrum"), HasSubstr("<rect class='heat4'"), HasSubstr(stamp(spike_row))));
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

TEST(Timeline, AMillionRowsStaySmallAndKeepTheirOneSpike) {
  constexpr Index spike = 777'777;
  Timeline timeline(2, 0);
  Step<double> step;
  step.reserve(2, 0);
  Vector<double> frame{{0.1, std::numeric_limits<double>::quiet_NaN()}};
  for (Index row = 0; row < 1'000'000; ++row) {
    frame[0] = row == spike ? -9 : 0.1;
    step.support.assign(row == spike ? 1 : 0, 0);
    timeline.add(frame, step, row == spike ? 50 : 1, "");
  }
  ASSERT_LE(timeline.spans().size(), 512);
  const Timeline::Span& span = detail::at(timeline.spans(), spike / timeline.rows_per_span());
  EXPECT_EQ(span.score, 50);
  EXPECT_EQ(span.channels[0].observed, -9);
  EXPECT_EQ(span.channels[0].outliers, 1);
  EXPECT_LT((score_chart(timeline) + outlier_map(timeline, {"a", "b"}) + channel_chart(timeline, 0)).size(), 30'000);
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
