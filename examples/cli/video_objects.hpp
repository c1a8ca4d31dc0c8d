#pragma once

#include <cstdint>
#include <string>

#include <opencv2/core.hpp>

namespace reprocs::cli {

/// One line of JSON: the connected parts of a frame's `objects`, largest first.
std::string objects_line(std::int64_t row, const cv::Mat& objects);

}  // namespace reprocs::cli
