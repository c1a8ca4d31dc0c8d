#ifdef REPROCS_WITH_VIDEO

#include <cstdlib>
#include <filesystem>

#include <gmock/gmock.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/videoio.hpp>
#include <sys/wait.h>

#include "examples/cli/messages.hpp"
#include "stage.hpp"
#include "tests/cli/scratch.hpp"

namespace reprocs::video::testing {

using cli::concat;
using ::testing::HasSubstr;

/// Twelve frames in `in/`, numbered without padding. A box walks through the last six.
class VideoCommand : public cli::testing::Scratch {
 protected:
  VideoCommand() {
    for (const char* folder : {"in", "out"}) std::filesystem::create_directory(path(folder));
    Stage stage({97, 65});
    BackgroundSubtractor subtractor;
    for (int t = 0; t < 12; ++t) {
      frames.push_back(stage.film(t < 6 ? std::vector<Prop>{} : std::vector<Prop>{{{5 * t, 10, 20, 40}}}));
      cv::imwrite(path(concat("in/f", t + 1, ".png")), frames.back());
      subtractor.apply(frames.back(), masks.emplace_back());
    }
  }

  /// Returns the exit status. `limits` are shell commands to run first.
  [[nodiscard]] int run(const std::string& arguments, const std::string& limits = "") const {
    const std::string line =
        concat("cd '", path(""), "' && ", limits, "'", REPROCS_COMMAND, "' video ", arguments, " 2>errors");
    const int status = std::system(line.c_str());
    return WEXITSTATUS(status);
  }

  void expect_failure(int status, const std::string& arguments, const std::string& message) const {
    EXPECT_EQ(run(arguments), status) << arguments;
    EXPECT_THAT(get("errors"), HasSubstr(message));
  }

  [[nodiscard]] cv::Mat picture(const std::string& name) const { return cv::imread(path(name), cv::IMREAD_UNCHANGED); }

  [[nodiscard]] std::vector<cv::Mat> frames_of(const std::string& name) const {
    std::vector<cv::Mat> result;
    cv::VideoCapture capture(path(name), cv::CAP_FFMPEG);
    for (cv::Mat frame; capture.read(frame);) result.push_back(frame.clone());
    return result;
  }

  /// The command is compiled with other flags, so a pixel on the outline may round the other way.
  static bool alike(const cv::Mat& first, const cv::Mat& second) { return cv::countNonZero(first != second) <= 2; }

  std::vector<cv::Mat> frames;
  std::vector<cv::Mat> masks;
};

TEST_F(VideoCommand, ReadsAFolderInNaturalOrderAndSkipsWhatIsNoImage) {
  put("in/notes.txt", "not a frame");
  std::filesystem::rename(path("in/f10.png"), path("in/f010.png"));
  ASSERT_EQ(run("in --mask out/%03d.png --foreground out/f%d.png --background out/b%d.png --preview out/p%d.png"), 0);
  EXPECT_THAT(get("errors"),
              ::testing::AllOf(HasSubstr("notes.txt"), HasSubstr("12 frames of 97x65"), HasSubstr("frames/s")));
  for (std::size_t t = 0; t < 12; ++t) EXPECT_TRUE(alike(picture(cv::format("out/%03zu.png", t + 1)), masks[t])) << t;
  const cv::Mat mask = picture("out/012.png");
  EXPECT_GT(overlap(mask, {55, 10, 20, 40}), 0.85);
  cv::Mat objects;
  frames[11].copyTo(objects, mask);
  EXPECT_TRUE(identical(picture("out/f12.png"), objects));
  EXPECT_LT(distance(picture("out/b12.png"), frames[0]), 3);
  cv::Mat preview;
  cv::cvtColor(mask, preview, cv::COLOR_GRAY2BGR);
  cv::hconcat(std::vector{frames[11], picture("out/b12.png"), preview}, preview);
  EXPECT_TRUE(identical(picture("out/p12.png"), preview));
}

TEST_F(VideoCommand, WritesVideosAndReadsThemBack) {
  ASSERT_EQ(run("in/f%d.png --mask m.avi --preview p.mp4 --background b.mkv --foreground f.avi --threads 1"), 0)
      << get("errors");
  for (const char* name : {"m.avi", "p.mp4", "b.mkv", "f.avi"}) ASSERT_EQ(frames_of(name).size(), 12U) << name;
  cv::Mat mask;
  cv::extractChannel(frames_of("m.avi")[11], mask, 0);
  EXPECT_TRUE(alike(mask(cv::Rect(0, 0, 97, 65)), masks[11]));
  ASSERT_EQ(run("p.mp4 --frames 7 --mask out/%d.png"), 0);
  EXPECT_EQ(picture("out/7.png").size(), cv::Size(292, 66));
  EXPECT_FALSE(std::filesystem::exists(path("out/8.png")));
}

TEST_F(VideoCommand, ResumesFromItsState) {
  ASSERT_EQ(run("in --frames 8 --state s"), 0);
  for (int number = 1; number <= 8; ++number) std::filesystem::remove(path(concat("in/f", number, ".png")));
  ASSERT_EQ(run("in --state s --mask out/%d.png"), 0);
  EXPECT_TRUE(alike(picture("out/9.png"), masks[8]));
  EXPECT_TRUE(alike(picture("out/12.png"), masks[11]));
  expect_failure(2, "in --state s --rank 2", "--rank");
  put("s", get("s").substr(0, 999));
  expect_failure(1, "in --state s", "cannot resume from s");
  EXPECT_EQ(get("s").size(), 999U);
}

TEST_F(VideoCommand, ReportsASceneChangeAndHonoursTheIgnoreMask) {
  for (int number = 13; number < 50; ++number) cv::imwrite(path(concat("in/f", number, ".png")), 0 * frames[0]);
  cv::Mat ignored = cv::Mat::zeros(65, 97, CV_8U);
  ignored.rowRange(0, 30) = 255;
  cv::imwrite(path("ignore.png"), ignored);
  ASSERT_EQ(run("in --events e.jsonl --ignore ignore.png --mask out/%d.png"), 0);
  EXPECT_EQ(get("e.jsonl"), "{\"row\":41,\"type\":\"subspace_change\",\"began\":12}\n");
  EXPECT_GT(overlap(picture("out/12.png"), {55, 30, 20, 20}), 0.8);
}

TEST_F(VideoCommand, NamesBadInputAndReplacesNothing) {
  put("m.avi", "earlier");
  put("text.mp4", "not a video");
  expect_failure(1, "absent.avi --mask m.avi", "cannot read absent.avi");
  expect_failure(1, "text.mp4 --mask m.avi", "cannot decode text.mp4");
  expect_failure(1, "out --mask m.avi", "no images");
  cv::imwrite(path("in/f9.png"), frames[0].rowRange(0, 40));
  expect_failure(1, "in --mask m.avi", "f9.png: the frame is 97x40");
  put("in/f9.png", "");
  expect_failure(1, "in --mask m.avi", "f9.png");
  EXPECT_EQ(get("m.avi"), "earlier");
  EXPECT_THAT(files(), ::testing::ElementsAre("errors", "in", "m.avi", "out", "text.mp4"));
}

TEST_F(VideoCommand, NamesBadOutputs) {
  expect_failure(1, "in --mask absent/%d.png", "cannot write absent/1.png");
  expect_failure(1, "in --mask absent/m.avi", "cannot write absent/m.avi");
  expect_failure(1, "in --mask out/%d.ppm", "try .png");
  expect_failure(2, "in --mask m.png", "pattern of images");
  expect_failure(2, "in --mask out/%s%n.png", "pattern of images");
  expect_failure(2, "in --mask out/../in/f%d.png", "would overwrite the input");
  expect_failure(2, "in --events in/f3.png", "would overwrite the input");
  expect_failure(2, "in --mask a.avi --preview a.avi", "both write");
  expect_failure(2, "in --sensitivity 0", "sensitivity is 0");
  EXPECT_TRUE(identical(picture("in/f3.png"), frames[2]));
}

TEST_F(VideoCommand, AFullDiskIsAnError) {
  for (const std::string name : {"p.avi", "p.mkv", "p.mp4", "out/%d.png"}) {
    EXPECT_EQ(run("in --preview " + name, "ulimit -f 8 && "), 1) << name;
    EXPECT_THAT(get("errors"), HasSubstr("cannot write"));
  }
  EXPECT_THAT(files(), ::testing::ElementsAre("errors", "in", "out"));
}

}  // namespace reprocs::video::testing

#endif
