// The object itself: warm-up, forms of push, freezing and saving. Its score and its fills have tests of their own.
#include <algorithm>

#include <gmock/gmock.h>

#include <reprocs/monitor/offline_monitor.hpp>

#include "tables.hpp"
#include "tests/support/stored_table.hpp"

namespace reprocs::tables {
namespace {

/// A run's results, side by side.
struct Transcript {
  std::vector<Index> rows;
  std::vector<double> numbers;
  std::vector<std::string> events;

  void add(const std::vector<Event>& due) {
    for (const Event& event : due) events.push_back(detail::text(event.row, to_string(event.type), event.began));
  }

  MonitorSink<double> sink() {
    return [this](const VectorView<double>& /*row*/, const MonitorResult<double>& result) {
      rows.push_back(result.row);
      numbers.insert(numbers.end(), {result.score, result.threshold, result.filled.sum(), result.cleaned.sum()});
      add(result.events);
    };
  }

  bool operator==(const Transcript&) const = default;
};

class AMonitor : public testing::Test, protected test::StoredTable {
 protected:
  static Monitor<double> reloaded(const Monitor<double>& monitor) {
    std::istringstream stream(bytes_of(monitor));
    return load<Monitor<double>>(stream);
  }

  Monitor<double> monitor{channels};
};

TEST_F(AMonitor, CutAnywhereGoesOnAsIfWhole) {
  Transcript whole;
  monitor.push(observed, whole.sink());
  whole.add(monitor.finish());
  ASSERT_EQ(detail::count(whole.rows), rows);
  EXPECT_TRUE(std::is_sorted(whole.rows.begin(), whole.rows.end()));
  EXPECT_FALSE(whole.events.empty());

  Transcript cut;
  Monitor<double> resumed(channels);
  for (Index first = 0; first < rows; first += 17) {
    resumed = reloaded(resumed);
    resumed.push(observed.middleCols(first, std::min<Index>(17, rows - first)), cut.sink());
  }
  cut.add(resumed.finish());
  EXPECT_TRUE(cut == whole);
  EXPECT_TRUE(bytes_of(resumed) == bytes_of(monitor));
}

TEST_F(AMonitor, LearnsTheSameFromSingleRowsAndLosesNoEvent) {
  observed(3, 150) += 20;
  Transcript block;
  Monitor<double>(channels).push(observed, block.sink());
  Transcript single;
  for (Index t = 0; t < rows; ++t) {
    const MonitorResult<double>& result = monitor.push(observed.col(t));
    single.add(result.events);
    EXPECT_EQ(result.row, t);
    if (monitor.ready()) {
      EXPECT_EQ(result.score, detail::at(block.numbers, 4 * t));
    } else {
      EXPECT_EQ(result.step.status, Status::warming_up);
      EXPECT_EQ(result.filled[gap_channel], observed(gap_channel, t % 10 == 9 ? t - 1 : t));
    }
  }
  EXPECT_EQ(single.events, block.events);
  EXPECT_THAT(single.events, testing::Contains("150outlier150"));
}

TEST_F(AMonitor, GivesOneAnswerForAGapAndTouchesNoGoodReading) {
  Index answered = 0;
  const auto check = [&](const VectorView<double>& row, const MonitorResult<double>& result) {
    EXPECT_EQ(result.row, answered++ % rows);
    const auto gaps = row.array().isNaN();
    EXPECT_TRUE((gaps == observed.col(result.row).array().isNaN()).all());
    EXPECT_TRUE(gaps.select(result.filled, result.step.cleaned).matrix() == result.cleaned);
    EXPECT_TRUE((gaps || (result.filled.array() == row.array() && result.uncertainty.array() == 0)).all());
  };
  monitor.push(observed, check);
  Monitor<double> other(channels);
  OfflineMonitor offline(other);
  offline.push(observed, check);
  offline.finish(check);
  EXPECT_EQ(answered, 2 * rows);
}

TEST_F(AMonitor, AnswersAStreamThatEndsInItsWarmUp) {
  monitor.push(observed.leftCols(40), {});
  Monitor<double> copy = reloaded(monitor);
  Transcript online;
  monitor.finish(online.sink());
  EXPECT_EQ(online.rows.size(), 40U);
  Transcript late;
  OfflineMonitor offline(copy);
  offline.push(observed.middleCols(40, 20), late.sink());
  offline.finish(late.sink());
  EXPECT_EQ(late.rows.size(), 60U);
  EXPECT_THAT(Monitor<double>(channels).finish(), testing::IsEmpty());
}

TEST_F(AMonitor, StartsOverWithNothingOpen) {
  monitor.push(observed.leftCols(fault_row + 30), {});
  monitor.freeze();
  monitor.start_over();
  Transcript later;
  reloaded(monitor).push(observed.middleCols(fault_row + fault_rows, 80), later.sink());
  EXPECT_EQ(later.rows.front(), 0);
  EXPECT_THAT(later.events, testing::IsEmpty());
  EXPECT_EQ(monitor.summary().rows, 0);
}

TEST_F(AMonitor, WorksOverAnyTracker) {
  Monitor over_norst(Norst<double>(channels, {.rank = 2, .train = 100, .threshold = 6}));
  over_norst.push(observed.leftCols(change_row), {});
  EXPECT_EQ(over_norst.summary().events.faults, 1);
  Monitor<float> in_float(channels);
  in_float.push(observed.leftCols(change_row).cast<float>(), {});
  EXPECT_EQ(in_float.summary().events.faults, 1);
}

TEST_F(AMonitor, WithoutScoresAndFillsGivesTheTrackersSteps) {
  Monitor<double> bare(channels, {.scores = false, .fills = false});
  const Tracked alone = tracked(observed);
  bare.push(observed, [&](const VectorView<double>& /*row*/, const MonitorResult<double>& result) {
    EXPECT_EQ(result.cleaned, detail::at(alone.steps, result.row).cleaned);
    EXPECT_THAT(result.events, testing::IsEmpty());
  });
  EXPECT_EQ(reloaded(bare).tally().changes, 1);
}

TEST_F(AMonitor, RefusesMisuseBeforeAnythingChanges) {
  EXPECT_THROW(Monitor<double>(0), InvalidOption);
  EXPECT_THROW(Monitor<double>(3, {.memory = 5}), InvalidOption);
  EXPECT_THROW(Monitor<double>(3, {.period = -1}), InvalidOption);
  EXPECT_THROW(Monitor<double>().push(observed.col(0)), InvalidInput);
  Table infinite = observed.leftCols(5);
  infinite(1, 4) = HUGE_VAL;
  for (const Index taken : {50, 147, 2, 100}) {
    monitor.push(observed.middleCols(monitor.rows(), taken), {});
    const std::string before = bytes_of(monitor);
    EXPECT_THROW(monitor.push(Vector<double>::Zero(5)), InvalidInput);
    EXPECT_THROW(monitor.push(infinite.col(4)), InvalidInput);
    EXPECT_THROW(monitor.push(infinite, {}), InvalidInput);
    EXPECT_TRUE(bytes_of(monitor) == before);
  }
}

TEST(MonitorMemory, IsLinearInChannels) {
  const auto per_channel = [](Index channels) {
    return detail::real(detail::count(bytes_of(Monitor<double>(channels)))) / detail::real(channels);
  };
  EXPECT_LT(per_channel(1536) / per_channel(768), 1.01);
}

}  // namespace
}  // namespace reprocs::tables
