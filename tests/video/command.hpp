#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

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

}  // namespace reprocs::video::testing
