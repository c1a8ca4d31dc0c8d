// Version 1's states of the command and of each add-on open as a Monitor, and go on.
#include <fstream>

#include <gmock/gmock.h>

#include <reprocs/io/command_state.hpp>
#include <reprocs/monitor/offline_monitor.hpp>

#include "tables.hpp"
#include "tests/support/stored_table.hpp"

namespace reprocs::tables {
namespace {

class Version1 : public testing::Test, protected test::StoredTable {
 protected:
  static std::ifstream sample(const std::string& name) {
    return std::ifstream(REPROCS_SOURCE_DIR "/tests/io/samples/v1-" + name, std::ios::binary);
  }

  template <class Tracker = Adaptive<float>>
  static Monitor<float, Tracker> command(const std::string& name) {
    std::ifstream stream = sample("command-" + name);
    const auto state = load<CommandState>(stream);
    return load_monitor<Monitor<float, Tracker>>(state, stream);
  }

  static Monitor<double> add_on(const std::string& name) {
    std::ifstream stream = sample(name);
    return load<Monitor<double>>(stream);
  }

  /// With the tracker that a program would have saved beside it.
  [[nodiscard]] Monitor<double> add_on_with_tracker(const std::string& name) const {
    Monitor<double> monitor = add_on(name);
    Adaptive<double> tracker(monitor.channels());
    for (Index t = 0; t < fault_row; ++t) tracker.push(observed.col(t).head(monitor.channels()));
    monitor.set_tracker(tracker);
    return monitor;
  }

  struct Rest {
    std::vector<std::string> faults;
    std::vector<double> scores;
    double worst_fill = 0;
  };

  template <class MonitorType>
  Rest run_until(MonitorType& monitor, Index end) const {
    Rest rest;
    const Index first = monitor.rows();
    const Table part = observed.block(0, first, monitor.channels(), end - first);
    monitor.push(part.cast<typename MonitorType::Scalar>(), [&](const auto& /*row*/, const auto& result) {
      rest.scores.push_back(result.score);
      if (result.row >= first && result.row % 10 == 9) {
        const double error = static_cast<double>(result.filled[gap_channel]) - truth(gap_channel, result.row);
        rest.worst_fill = std::max(rest.worst_fill, std::abs(error));
      }
      for (const Event& event : result.events) {
        if (event.type != EventType::fault_began && event.type != EventType::fault_ended) continue;
        rest.faults.push_back(detail::text(to_string(event.type), ' ', event.channels[0].channel));
      }
    });
    return rest;
  }
};

TEST_F(Version1, TheCommandsWarmUpGoesOnAsIfWhole) {
  Monitor<float> resumed = command("scored-60");
  EXPECT_EQ(resumed.rows(), 60);
  Monitor<float> whole(channels, {.hold_spikes = false});
  EXPECT_EQ(run_until(resumed, change_row).scores, run_until(whole, change_row).scores);
}

TEST_F(Version1, TheCommandsOpenFaultEnds) {
  for (const bool trained : {true, false}) {
    Monitor<float> monitor = command(trained ? "filled-330" : "unscored-330");
    EXPECT_EQ(monitor.rows(), 330);
    EXPECT_EQ(monitor.trained(), trained);
    EXPECT_DOUBLE_EQ(monitor.options().sensitivity, trained ? 1.2 : 1);
    const Rest rest = run_until(monitor, change_row);
    EXPECT_THAT(rest.faults, testing::ElementsAre("fault_ended 2"));
    EXPECT_LT(rest.worst_fill, 10 * noise);
    EXPECT_TRUE(monitor.trained());
  }
}

TEST_F(Version1, TheCommandsUpdateIsFinished) {
  const auto expect_finished = [this](auto monitor, Phase phase) {
    EXPECT_EQ(monitor.tracker().phase(), phase);
    run_until(monitor, spike_row - 100);
    const Rest rest = run_until(monitor, rows);
    EXPECT_EQ(monitor.tracker().rank(), 3);
    EXPECT_LT(rest.worst_fill, 10 * noise);
    EXPECT_GT(rest.scores.at(100), *std::max_element(&rest.scores.at(90), &rest.scores.at(100)));
  };
  expect_finished(command("scored-520"), Phase::updating);
  expect_finished(command<ReprocsCpca<float>>("cpca-590"), Phase::refining);
}

TEST_F(Version1, EveryLoneAddOnOpensAndIsSavedAgain) {
  for (const std::string name : {"GapFiller", "OfflineGapFiller", "AnomalyScorer", "EventDetector", "Summarizer"}) {
    for (const auto& [ending, seen] : {std::pair{"-12", 12}, {"", 120}, {"-330", 330}}) {
      SCOPED_TRACE(name + ending);
      std::istringstream again(bytes_of(add_on(name + ending)));
      auto monitor = load<Monitor<double>>(again);
      EXPECT_EQ(monitor.rows(), seen);
      EXPECT_EQ(run_until(monitor, seen + 210).scores.size(), 210U);
    }
  }
}

TEST_F(Version1, ALoneAddOnKeepsWhatItHadLearned) {
  EXPECT_TRUE(add_on("AnomalyScorer-330").trained());
  Monitor<double> detector = add_on_with_tracker("EventDetector-330");
  EXPECT_THAT(run_until(detector, change_row).faults, testing::ElementsAre("fault_ended 2"));

  const Summary summary = add_on("Summarizer-330").summary();
  EXPECT_THAT((std::vector{summary.rows, summary.gaps, summary.rank, summary.events.faults}),
              testing::ElementsAre(330, 33, 2, 1));
  EXPECT_GT(summary.explained, 0.999);
  EXPECT_THAT(summary.worst_channels, testing::ElementsAre(testing::FieldsAre(fault_channel, 30, testing::_)));
  EXPECT_GE(summary.worst_rows.at(0).row, fault_row);
}

TEST_F(Version1, ALoneOfflineFillerHandsOverTheRowsThatItHeld) {
  Monitor<double> monitor = add_on_with_tracker("OfflineGapFiller-330");
  OfflineMonitor offline(monitor);
  Index next = 250;
  const auto check = [&](const VectorView<double>& /*row*/, const MonitorResult<double>& result) {
    EXPECT_EQ(result.row, next);
    EXPECT_NEAR(result.filled[gap_channel], truth(gap_channel, next++), 10 * noise);
  };
  offline.push(observed.block(0, 330, monitor.channels(), 70), check);
  offline.finish(check);
  EXPECT_EQ(next, 400);
}

}  // namespace
}  // namespace reprocs::tables
