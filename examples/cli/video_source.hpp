#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <opencv2/core.hpp>

namespace reprocs::cli {

/// The frames of a video, a stream, a camera or a set of images. Failures throw DataError.
class VideoSource {
 public:
  struct Frame {
    cv::Mat image;          ///< Empty at the end.
    std::string file;       ///< The image that it came from, if any.
    std::int64_t lost = 0;  ///< How many frames are missing just before it.
  };

  struct Facts {
    std::string name;  ///< For messages: it holds no password.
    std::vector<std::filesystem::path> images{};
    bool live = false;  ///< Being stopped is its ordinary end.
    // As the input states them; a video's count may be an estimate.
    std::optional<double> frame_count{};
    std::optional<double> frame_rate{};
  };

  static std::unique_ptr<VideoSource> open(const std::string& input);

  virtual ~VideoSource() = default;
  virtual Frame next() = 0;
  [[nodiscard]] virtual const Facts& facts() const = 0;
};

}  // namespace reprocs::cli
