#include <algorithm>
#include <csignal>

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "examples/cli/track/track_options.hpp"
#include "plant.hpp"

namespace {

std::vector<std::filesystem::path>& synced_paths() {
  static std::vector<std::filesystem::path> paths;
  return paths;
}

}  // namespace

// No test can cut the power, so this stands in for the C library's fsync, and notes what is synced.
int noting_fsync(int descriptor) __asm__("fsync");
int noting_fsync(int descriptor) {
  synced_paths().push_back(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

namespace reprocs::cli::testing {
namespace {

using StateSafety = Plant;

TEST_F(StateSafety, ASecondWriterIsRefusedButAFrozenReaderIsNot) {
  track("- --state model", header() + csv(0, 400));
  std::filesystem::create_symlink("model", path("link"));
  Process first(path("."), "track - --state model --save-every 0 --scores -");
  for (Index row = 400; row < 403; ++row) {  // Its claim outlasts its saves.
    first.send(csv(row, row + 1));
    first.next_line();
    const Outcome second = run(row == 400 ? "track plant.csv --state model" : "track plant.csv --state link");
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, HasSubstr("in use"));
  }
  track("plant.csv --state model --freeze");
  first.signal(SIGKILL);
  first.wait();
  track("plant.csv --state model");
  EXPECT_THAT(files(), ElementsAre("link", "model", "plant.csv"));
}

TEST_F(StateSafety, AFrozenReaderNeedsNoRightToWrite) {
  std::filesystem::create_directory(path("models"));
  track("plant.csv --state models/normal");
  const std::string saved = get("models/normal");
  chmod(path("models/normal").c_str(), 0444);
  chmod(path("models").c_str(), 0555);
  track("plant.csv --state models/normal --freeze");
  chmod(path("models").c_str(), 0755);
  EXPECT_TRUE(get("models/normal") == saved);
}

TEST_F(StateSafety, ANewStateIsSyncedWithItsFolderAfterTheOutputs) {
  TrackOptions options;
  options.input = path("plant.csv");
  options.scores = path("scores.csv");
  options.state = path("model.state");
  synced_paths().clear();
  run_track(options);
  std::vector<std::string> synced;
  for (const auto& each : synced_paths())
    synced.push_back(each == resolved(path("x")).parent_path() ? "folder" : each.extension());
  EXPECT_THAT(synced, ElementsAre(".csv", "folder", ".state", "folder"));
}

TEST_F(StateSafety, AfterAFullDiskNoRowIsDoubledOrLost) {
  track("- --state saved --filled saved.csv", header() + csv(0, 300));
  // The log must outgrow the state, so that it can be the one to fill the disk.
  const std::string log = get("saved.csv") + std::string(2 * get("saved").size(), '\n');
  for (const std::string outputs : {"--filled log.csv", "--filled log.csv --save-every 0"}) {
    put("model", get("saved"));
    put("log.csv", log);
    Process process(path("."), "track - --state model --scores - " + outputs, log.size() + 2000);
    for (Index row = 300; row < 302; ++row) {
      process.send(csv(row, row + 1));
      process.next_line();
    }
    process.send(csv(302, 320));
    process.close_input();
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.status, 1);
    const Index kept = outputs.ends_with('0') ? 2 : 0;
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("cannot write log.csv"), HasSubstr("first " + std::to_string(kept) + " rows")));
    EXPECT_THAT(track("- --state model --filled log.csv --events -", csv(300 + kept, 450)), HasSubstr("{\"row\":400,"));
    EXPECT_THAT(load("log.csv").values, SameAs(Matrix<double>(observed.topRows(450))));
  }
}

TEST_F(StateSafety, RowsGoWithAStateThatCouldNotBeSaved) {
  track("- --state model --scores log.csv", header() + csv(0, 300));
  const std::string log = get("log.csv");
  ASSERT_LT(log.size() + 1000, get("model").size() / 2);
  Process process(path("."), "track - --state model --scores log.csv", get("model").size() / 2);
  process.send(csv(300, 310));
  process.close_input();
  EXPECT_THAT(process.wait().err, AllOf(HasSubstr("cannot write model"), HasSubstr("outputs hold the first 0 rows")));
  EXPECT_EQ(get("log.csv"), log);
}

TEST_F(StateSafety, WhatOthersAddedToALogIsNeverTakenBack) {
  OutputFile log(path("log"), OutputFile::Mode::append);
  log.write("ours\n");
  log.flush();
  std::ofstream(path("log"), std::ios::app) << "theirs\n";
  EXPECT_FALSE(log.take_back());
  EXPECT_EQ(get("log"), "ours\ntheirs\n");
}

TEST_F(StateSafety, TheStateRemembersItsMarkers) {
  track("- --state model --missing -9999 --missing -1", header() + csv(0, 300));
  observed(310, 4) = -9999;
  track("- --state model --filled f.npy", csv(300, 320));
  EXPECT_NEAR(load("f.npy").values(10, 4), truth(310, 4), 10 * noise);
}

}  // namespace
}  // namespace reprocs::cli::testing
