#include "video_objects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

namespace reprocs::cli {

std::string objects_line(std::int64_t row, const cv::Mat& objects) {
  cv::Mat labels;
  cv::Mat1i stats;
  cv::Mat1d centres;
  const int count = cv::connectedComponentsWithStats(objects, labels, stats, centres);
  std::vector<int> order(static_cast<std::size_t>(count) - 1);
  std::iota(order.begin(), order.end(), 1);  // Label 0 is the background.
  std::stable_sort(order.begin(), order.end(), [&](int first, int second) {
    return stats(first, cv::CC_STAT_AREA) > stats(second, cv::CC_STAT_AREA);
  });
  const auto in_tenths = [](double value) { return std::round(10 * value) / 10; };
  nlohmann::ordered_json line{{"row", row}, {"objects", nlohmann::ordered_json::array()}};
  for (const int label : order) {
    const int* stat = stats[label];
    line["objects"].push_back(
        {{"box", {stat[cv::CC_STAT_LEFT], stat[cv::CC_STAT_TOP], stat[cv::CC_STAT_WIDTH], stat[cv::CC_STAT_HEIGHT]}},
         {"area", stat[cv::CC_STAT_AREA]},
         {"centre", {in_tenths(centres(label, 0)), in_tenths(centres(label, 1))}}});
  }
  return line.dump() + '\n';
}

}  // namespace reprocs::cli
