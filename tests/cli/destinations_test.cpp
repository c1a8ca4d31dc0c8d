#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <sys/stat.h>

#include "examples/cli/output_file.hpp"
#include "plant.hpp"

namespace reprocs::cli::testing {
namespace {

class Destinations : public Plant {
 protected:
  Destinations() { put("part.csv", header() + csv(0, 20)); }

  [[nodiscard]] std::ptrdiff_t hidden_files() const {
    const std::set<std::string> names = files();
    return std::count_if(names.begin(), names.end(), [](const std::string& name) { return name.starts_with('.'); });
  }
};

TEST_F(Destinations, ADescriptorIsWrittenAsItWasOpened) {
  const std::string scores = track("part.csv --scores -");
  std::filesystem::create_symlink("/dev/fd/7", path("link"));
  for (const std::string destination : {"/dev/stderr 2>>log", "/dev/stdout >>log", "/dev/fd/5 5>>log", "link 7>>log",
                                        "/proc/self/fd/3 3>>log", "log 2>>log"}) {
    put("log", "earlier\n");
    track("part.csv --scores " + destination);
    EXPECT_THAT(get("log"), AllOf(::testing::StartsWith("earlier\n"), HasSubstr(scores))) << destination;
  }
}

TEST_F(Destinations, ADescriptorThatWasNotGivenForWritingIsRefused) {
  put("log", "earlier");
  for (const std::string destination : {"/dev/fd/5 5<log", "/dev/fd/4 3>&- 4>&-", "/dev/fd/x", "- >&-"}) {
    const Outcome outcome = run("track part.csv --filled f.csv --scores " + destination);
    EXPECT_EQ(outcome.status, 1) << destination;
    EXPECT_THAT(outcome.err, HasSubstr("Bad file descriptor"));
  }
  EXPECT_EQ(get("log"), "earlier");
}

TEST_F(Destinations, NotesNeverLandInAnOutput) {
  track("- --filled f.csv <part.csv >&- 2>&-");
  EXPECT_EQ(get("f.csv"), track("part.csv --filled -"));
}

TEST_F(Destinations, ALinkIsWrittenThroughThoughItDangles) {
  std::filesystem::create_directory(path("folder"));
  std::filesystem::create_symlink("../new.csv", path("folder/second.csv"));
  std::filesystem::create_symlink("folder/second.csv", path("first.csv"));
  EXPECT_THAT(run("track part.csv --filled first.csv --sparse new.csv").err, HasSubstr("both write"));
  track("part.csv --filled first.csv");
  EXPECT_TRUE(std::filesystem::is_symlink(path("first.csv")) && std::filesystem::is_symlink(path("folder/second.csv")));
  EXPECT_EQ(load("new.csv").values.rows(), 20);

  std::filesystem::create_symlink("loop.csv", path("loop.csv"));
  EXPECT_THAT(run("track part.csv --filled loop.csv").err, HasSubstr("symbolic links"));
}

TEST_F(Destinations, APipeThatDoesNotBlockIsWaitedFor) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  fcntl(writing.get(), F_SETFL, O_NONBLOCK);
  std::size_t received = 0;
  std::thread reader([&] {
    std::array<char, 64> bytes{};  // So few that the pipe is soon full.
    for (ssize_t count = 1; count > 0; received += static_cast<std::size_t>(count)) {
      count = read(reading.get(), bytes.data(), bytes.size());
    }
  });
  EXPECT_NO_THROW(OutputFile("/dev/fd/" + std::to_string(writing.get())).write(std::string(1 << 20, 'x')));
  writing = Descriptor();
  reader.join();
  EXPECT_EQ(received, 1U << 20U);
}

TEST_F(Destinations, AReplacedFileKeepsItsOwner) {
  put("f.csv", "earlier");
  chmod(path("f.csv").c_str(), 0666);
  if (chown(path("f.csv").c_str(), 1234, 5678) != 0) GTEST_SKIP() << "only root can give a file away";
  track("part.csv --filled f.csv");
  struct stat status {};
  stat(path("f.csv").c_str(), &status);
  EXPECT_EQ(std::pair(status.st_uid, status.st_gid), std::pair(1234U, 5678U));
  EXPECT_EQ(load("f.csv").values.rows(), 20);
}

TEST_F(Destinations, AnIgnoredSignalStaysIgnored) {
  Process process(path("."), "track - --scores -", RLIM_INFINITY, "trap '' INT TERM HUP");
  process.send(header() + csv(0, 300));
  for (Index line = 0; line <= 300; ++line) process.next_line();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) process.signal(number);
  for (Index row = 300; row < 304; ++row) {
    process.send(csv(row, row + 1));
    EXPECT_THAT(process.next_line(), ::testing::StartsWith(stamp(row)));
  }
}

TEST_F(Destinations, WhatAKilledRunLeavesIsRemovedButNotWhatALiveOneNeeds) {
  const auto start = [this](const std::string& output) {
    auto process = std::make_unique<Process>(path("."), "track - --scores - --sparse " + output);
    process->send(header() + csv(0, 300));
    for (Index line = 0; line <= 300; ++line) process->next_line();
    return process;
  };
  const std::unique_ptr<Process> living = start("kept.npy");
  for (const std::string output : {"a.npy", "b.npy", "c.npy"}) start(output).reset();
  EXPECT_EQ(hidden_files(), 2);
  track("part.csv --filled f.csv");
  living->close_input();
  EXPECT_EQ(living->wait().status, 0);
  EXPECT_THAT(files(), ElementsAre("f.csv", "kept.npy", "part.csv", "plant.csv"));
}

}  // namespace
}  // namespace reprocs::cli::testing
