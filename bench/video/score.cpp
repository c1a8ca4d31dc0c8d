#include <algorithm>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "subtractors.hpp"

namespace reprocs::bench {
namespace {

cv::Mat read_numbered(const std::filesystem::path& sequence, const char* pattern, int number, int flags) {
  const std::string path = (sequence / cv::format(pattern, number)).string();
  cv::Mat image = cv::imread(path, flags);
  if (image.empty()) throw std::runtime_error("cannot read " + path);
  return image;
}

/// In the ground truth, 255 is an object and 50 a shadow, which counts as background; 85 and 170 are not scored.
double f_measure(const cv::Ptr<cv::BackgroundSubtractor>& subtractor, bool median,
                 const std::filesystem::path& sequence, int first, int last) {
  double hits = 0;
  double errors = 0;
  cv::Mat mask;
  for (int number = 1; number <= last; ++number) {
    subtractor->apply(read_numbered(sequence, "input/in%06d.jpg", number, cv::IMREAD_COLOR), mask);
    if (number < first) continue;
    const cv::Mat truth = read_numbered(sequence, "groundtruth/gt%06d.png", number, cv::IMREAD_GRAYSCALE);
    cv::Mat found = mask == 255;
    if (median) cv::medianBlur(found, found, 5);
    hits += cv::countNonZero(found & (truth == 255));
    errors += cv::countNonZero(~found & (truth == 255)) + cv::countNonZero(found & (truth <= 50));
  }
  return 2 * hits / (2 * hits + errors);
}

}  // namespace

void score_subtractors(const std::filesystem::path& sequence) {
  int first = 0;
  int last = 0;
  if (!(std::ifstream(sequence / "temporalROI.txt") >> first >> last)) {
    throw std::runtime_error("cannot read the scored frames from " + (sequence / "temporalROI.txt").string());
  }
  std::printf("%s\n", sequence.c_str());
  for (const Contender& contender : contenders) {
    double best = 0;
    for (const auto create : {contender.create, contender.create_plain}) {
      if (create != nullptr) best = std::max(best, f_measure(create(), contender.needs_median, sequence, first, last));
    }
    std::printf("  %s %.3f", contender.name, best);
  }
  std::printf("\n");
}

}  // namespace reprocs::bench
