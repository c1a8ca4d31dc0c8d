#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "plant.hpp"

namespace reprocs::cli::testing {
namespace {

using ::testing::StartsWith;

class Live : public Plant {
 protected:
  /// Sends the first rows to a command that writes a line for each, and waits for its answers.
  void lead_in(Process& process, Index count) {
    process.send(header() + csv(0, count));
    for (Index line = 0; line <= count; ++line) process.next_line();
  }

  bool state_appears() {
    for (int tries = 0; tries < 6000 && !files().contains("model"); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return files().contains("model");
  }

  /// The number of rows that the saved state has seen, found from where it puts the spike.
  Index rows_in_state() {
    const std::vector<std::string> events = digest(track("- --state model --events -", csv(spike_row, spike_row + 1)));
    EXPECT_THAT(events, ElementsAre(HasSubstr("outlier pump7")));
    return events.empty() ? -1 : std::stol(events.front());
  }
};

TEST_F(Live, EachLineIsAnsweredBeforeTheNextArrives) {
  Process process(path("."), "track - --scores - --events log.jsonl");
  lead_in(process, 395);
  for (Index row = 395; row < 405; ++row) {
    process.send(csv(row, row + 1));
    EXPECT_THAT(process.next_line(), StartsWith(stamp(row)));
  }
  EXPECT_THAT(digest(get("log.jsonl")), ElementsAre("400 outlier pump7"));
}

TEST_F(Live, AMalformedLineIsReportedAndBecomesAGap) {
  const std::string bad_cell = csv(302, 303).insert(stamp(302).size() + 1, "x");
  const Outcome outcome = run("track - --filled f.npy --events -",
                              header() + csv(0, 300) + "garbage\n12:00,\"1,2\n" + bad_cell + csv(303, 450));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("line 302 has 1 cell"), HasSubstr("line 303 opens a quote"),
                                 HasSubstr("line 304, column 2"), HasSubstr("3 lines")));
  EXPECT_THAT(digest(outcome.out), ElementsAre("400 outlier pump7"));
  EXPECT_NEAR(load("f.npy").values(302, 0), truth(302, 0), 5 * noise);
  EXPECT_EQ(run("track - --strict", header() + csv(0, 300) + "garbage\n").status, 1);
}

TEST_F(Live, AStreamMayBeginWithRowsOfGaps) {
  observed.topRows(30).setConstant(std::nan(""));
  track("- --filled f.npy", header() + csv(0, 300));
  EXPECT_EQ(load("f.npy").values.rows(), 300);
}

TEST_F(Live, ASignalSavesTheStateAndFinishesTheOutputs) {
  for (const int signal : {SIGINT, SIGTERM}) {
    Process process(path("."), "track - --state model --scores - --sparse s.npy");
    lead_in(process, 310);
    process.send(csv(310, 311).substr(0, csv(310, 311).size() - 15));  // Its last number is cut.
    process.signal(signal);
    std::this_thread::yield();
    process.signal(signal);  // As `timeout` does.
    EXPECT_EQ(process.wait().status, 0);
    EXPECT_EQ(load("s.npy").values.rows(), 310);
    EXPECT_EQ(rows_in_state(), 310);
    std::filesystem::remove(path("model"));
  }
}

TEST_F(Live, AfterARestartTheFirstLineIsAnsweredAtOnce) {
  track("- --state saved", header() + csv(0, spike_row));
  for (const std::string& start : {header(), std::string()}) {
    put("model", get("saved"));
    Process process(path("."), "track - --state model --events -");
    process.send(start + csv(spike_row, spike_row + 1));
    EXPECT_THAT(process.next_line(), AllOf(HasSubstr("\"row\":400"), HasSubstr(stamp(spike_row)), HasSubstr("pump7")));
    process.send(csv(spike_row + 1, fault_row));
    process.close_input();
    EXPECT_THAT(process.wait().out, IsEmpty());
  }
}

TEST_F(Live, ARestartAddsToTheLogOfEvents) {
  track("- --state model --events log.jsonl", header() + csv(0, 450));
  track("- --state model --events log.jsonl", header() + csv(450, 501));
  EXPECT_THAT(digest(get("log.jsonl")), ElementsAre("400 outlier pump7", "500 outlier pump3"));
}

TEST_F(Live, ARestartAddsToItsTablesOrRefuses) {
  track("- --state model --filled log.csv --sparse s.npy", header() + csv(0, 300));
  track("- --state model --filled log.csv", header() + csv(300, 310));
  track("- --state model --filled log.csv", csv(310, 320));
  EXPECT_EQ(lines_of(get("log.csv")).size(), 321U);
  EXPECT_THAT(load("log.csv").values, SameAs(Matrix<double>(observed.topRows(320))));
  EXPECT_THAT(run("track - --state model --sparse s.npy", csv(320, 330)).err, HasSubstr("cannot add to the array"));
  std::reverse(order.begin(), order.end());
  EXPECT_THAT(run("track - --state model --filled log.csv", header() + csv(320, 330)).err, HasSubstr("other columns"));
  EXPECT_EQ(load("log.csv").values.rows(), 320);
  EXPECT_EQ(load("s.npy").values.rows(), 300);
}

TEST_F(Live, AChannelIsLeftEmptyUntilItHasAValue) {
  observed.col(5).head(350).setConstant(std::nan(""));
  const Outcome first = run("track - --state model --filled log.csv", header() + csv(0, 300));
  EXPECT_THAT(first.err, HasSubstr("\"pump5\""));
  track("- --state model --filled log.csv", csv(300, rows));
  const Matrix<double> filled = load("log.csv").values;
  EXPECT_TRUE(filled.col(5).head(350).array().isNaN().all());
  EXPECT_EQ(filled.array().isNaN().count(), 350);
}

TEST_F(Live, ASignalIsObeyedWhileTheReaderIsStalled) {
  Process process(path("."), "track - --state model --low-rank - < plant.csv");
  process.next_line();  // The rest is more than a pipe holds.
  process.signal(SIGTERM);
  EXPECT_TRUE(state_appears());
}

TEST_F(Live, ASilentStreamIsSavedToo) {
  Process process(path("."), "track - --state model --save-every 0.3 --scores -");
  lead_in(process, 300);
  ASSERT_TRUE(state_appears());
  // That save may have followed a row. This row comes too soon after it for another.
  std::filesystem::remove(path("model"));
  process.send(csv(300, 301));
  EXPECT_TRUE(state_appears());
}

TEST_F(Live, AKillDuringASaveLeavesAWholeState) {
  track("- --state saved", header() + csv(0, 300));
  for (Index round = 0; round < 12; ++round) {
    put("model", get("saved"));
    Process process(path("."), "track - --state model --save-every 0 --scores -");
    for (Index row = 300; row < 303; ++row) {
      process.send(csv(row, row + 1));
      process.next_line();  // A save follows each answer.
    }
    std::this_thread::sleep_for(std::chrono::microseconds(15 * round * round));
    process.signal(SIGKILL);
    process.wait();
    EXPECT_THAT(rows_in_state(), ::testing::AnyOf(302, 303));
  }
}

TEST_F(Live, AClosedPipeEndsTheRunQuietlyWithItsStateSaved) {
  Process process(path("."), "track - --state model --scores -");
  lead_in(process, 300);
  process.close_output();
  process.send(csv(300, 301));
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, IsEmpty());
  EXPECT_EQ(rows_in_state(), 301);
}

}  // namespace
}  // namespace reprocs::cli::testing
