#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <opencv2/bgsegm.hpp>

#include <reprocs/video/background_subtractor.hpp>

#include "subtractors.hpp"

namespace reprocs::bench {

using Subtractor = cv::Ptr<cv::BackgroundSubtractor>;

const std::array<Contender, 5> contenders{{
    {"reprocs", []() -> Subtractor { return create_background_subtractor(); }, false},
    {"MOG2", []() -> Subtractor { return cv::createBackgroundSubtractorMOG2(); }, true,
     []() -> Subtractor { return cv::createBackgroundSubtractorMOG2(500, 16, false); }},
    {"KNN", []() -> Subtractor { return cv::createBackgroundSubtractorKNN(); }, true,
     []() -> Subtractor { return cv::createBackgroundSubtractorKNN(500, 400, false); }},
    {"GSOC", []() -> Subtractor { return cv::bgsegm::createBackgroundSubtractorGSOC(); }, false},
    {"rank 0", []() -> Subtractor { return create_background_subtractor({.rank = 0}); }, false},
}};

}  // namespace reprocs::bench

int main(int argc, char** argv) try {
  std::string video = "/usr/share/doc/opencv-doc/examples/data/vtest.avi";
  std::vector<std::string> sequences;
  CLI::App app("Compares the background subtractor with OpenCV's, on one thread each.");
  app.add_option("VIDEO", video, "The frames to time them on")->capture_default_str();
  app.add_option("--score", sequences, "Score them instead, on folders in the changedetection.net layout")
      ->check(CLI::ExistingDirectory);
  CLI11_PARSE(app, argc, argv);

  cv::setNumThreads(1);
  for (const std::string& sequence : sequences) reprocs::bench::score_subtractors(sequence);
  if (!sequences.empty()) return 0;
  reprocs::bench::time_subtractors(video);
  reprocs::bench::measure_sight(video);
  reprocs::bench::time_video_command(video);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
