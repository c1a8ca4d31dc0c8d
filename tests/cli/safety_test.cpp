#include <csignal>

#include <sys/stat.h>

#include "plant.hpp"

namespace reprocs::cli::testing {
namespace {

using Safety = Plant;

TEST_F(Safety, NoOutputOverwritesTheInput) {
  const std::string before = get("plant.csv");
  std::filesystem::create_symlink("plant.csv", path("soft.csv"));
  std::filesystem::create_hard_link(path("plant.csv"), path("hard.csv"));
  for (const std::string arguments :
       {"plant.csv --filled ./plant.csv", "plant.csv --events soft.csv", "plant.csv --state hard.csv",
        "- --filled plant.csv < plant.csv", "plant.csv --filled - >> plant.csv"}) {
    const Outcome outcome = run("track " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr("would overwrite the input"));
  }
  EXPECT_EQ(get("plant.csv"), before);
}

TEST_F(Safety, BadDataLeavesEarlierFilesAlone) {
  put("bad.csv", get("plant.csv") + "2026-03-02 00:00,1,2");
  put("short.csv", header() + csv(0, 30));
  put("out.csv", "earlier");
  // With a state, a short input is no error: the training goes on in the next run.
  for (const auto& [input, cause] :
       std::vector<std::pair<std::string, std::string>>{{"bad.csv --state new.state", "line 702"},
                                                        {"absent.csv --state new.state", "No such file"},
                                                        {". --state new.state", "directory"},
                                                        {"short.csv --method norst --train 100", "100"}}) {
    const Outcome outcome = run("track " + input + " --cleaned out.csv --sparse new.npy");
    EXPECT_EQ(outcome.status, 1) << input;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(get("out.csv"), "earlier");
    EXPECT_THAT(files(), ElementsAre("bad.csv", "out.csv", "plant.csv", "short.csv"));
  }
}

TEST_F(Safety, AFullDiskReplacesNothing) {
  put("small.csv", "earlier");
  put("large.npy", "earlier");
  const Outcome outcome = Process(path("."), "track plant.csv --basis small.csv --cleaned large.npy", 50'000).wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write large.npy"));
  EXPECT_EQ(get("small.csv") + get("large.npy"), "earlierearlier");
  EXPECT_THAT(files(), ElementsAre("large.npy", "plant.csv", "small.csv"));

  const Outcome full = run("track plant.csv > /dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("No space left"));
}

TEST_F(Safety, WhatIsReadOnlyIsRefused) {
  std::filesystem::create_directory(path("locked"));
  put("kept.csv", "earlier");
  chmod(path("locked").c_str(), 0555);
  chmod(path("kept.csv").c_str(), 0444);
  for (const std::string output : {"--filled locked/f.csv", "--state locked/model", "--filled kept.csv"}) {
    const Outcome outcome = run("track plant.csv " + output);
    EXPECT_EQ(outcome.status, 1) << output;
    EXPECT_THAT(outcome.err, HasSubstr("Permission denied"));
  }
  EXPECT_EQ(get("kept.csv"), "earlier");
}

TEST_F(Safety, AReplacedFileKeepsItsLinkAndItsPermissions) {
  put("private.csv", "earlier");
  chmod(path("private.csv").c_str(), 0640);
  std::filesystem::create_symlink("private.csv", path("link.csv"));
  track("plant.csv --filled link.csv");
  EXPECT_EQ(load("private.csv").values.rows(), rows);
  EXPECT_EQ(std::filesystem::status(path("private.csv")).permissions(), static_cast<std::filesystem::perms>(0640));
}

TEST_F(Safety, AClosedPipeIsQuietAndCostsNoOtherOutput) {
  for (const std::string more : {"", " --sparse s.npy"}) {
    Process process(path("."), "track plant.csv --cleaned -" + more);
    process.next_line();
    process.close_output();
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, IsEmpty());
  }
  EXPECT_EQ(load("s.npy").values.rows(), rows);
}

TEST_F(Safety, AnInterruptedFileRunReplacesNothing) {
  std::string text = header();
  for (int copy = 0; copy < 8; ++copy) text += csv(0, rows);
  put("plant.csv", text);
  put("out.csv", "earlier");
  Process process(path("."), "track plant.csv --cleaned - --sparse out.csv --state model");
  process.next_line();  // It now waits for room in the pipe.
  process.signal(SIGINT);
  EXPECT_EQ(process.wait().status, 128 + SIGINT);
  EXPECT_EQ(get("out.csv"), "earlier");
  EXPECT_THAT(files(), ElementsAre("out.csv", "plant.csv"));
}

}  // namespace
}  // namespace reprocs::cli::testing
