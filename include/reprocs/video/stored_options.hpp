#pragma once

#include <optional>
#include <string>
#include <type_traits>

#include <opencv2/core.hpp>

#include <reprocs/video/options.hpp>

namespace reprocs::video {

/// Writes the options under the names that they have in a state. OpenCV stores only ints and doubles.
inline void write_options(VideoOptions options, cv::FileStorage& storage) {
  auto write = [&]<class Value>(const char* name, const Value& value) {
    if constexpr (std::is_integral_v<Value>) {
      storage << name << static_cast<int>(value);
    } else if (const std::optional<double> number = value) {
      storage << name << *number;
    }
  };
  options.serialize(write);
}

/// An option that the node lacks has its default. Throws InvalidOption for one that is no number, or out of range.
inline VideoOptions read_options(const cv::FileNode& node) {
  auto read = [&]<class Value>(const char* name, Value& value) {
    const cv::FileNode field = node[name];
    if (field.empty()) return;
    if (!field.isInt() && !field.isReal()) throw InvalidOption(detail::text(name, " must be a number"));
    if constexpr (std::is_integral_v<Value>) {
      value = static_cast<Value>(static_cast<int>(field));
    } else {
      value = field.real();
    }
  };
  VideoOptions options;
  options.serialize(read);
  return options;
}

}  // namespace reprocs::video
