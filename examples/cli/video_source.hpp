#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <opencv2/videoio.hpp>

namespace reprocs::cli {

/// cv::imread, but a failure throws DataError.
cv::Mat read_image(const std::filesystem::path& path, int flags);

/// The frames of a video file, a folder of images, a numbered pattern or a camera. Failures throw DataError.
class VideoSource {
 public:
  explicit VideoSource(const std::string& input);

  /// Empty at the end.
  cv::Mat next();

  /// Where the frame of this number, from 0, came from.
  [[nodiscard]] std::string origin(std::size_t frame) const;
  [[nodiscard]] const std::vector<std::filesystem::path>& images() const { return images_; }
  [[nodiscard]] bool live() const { return live_; }
  /// As the input states them; a video's count may be an estimate.
  [[nodiscard]] std::optional<double> frame_count() const { return frame_count_; }
  [[nodiscard]] std::optional<double> frame_rate() const { return frame_rate_; }

 private:
  void take_images(std::vector<std::filesystem::path> files);
  void read_properties();

  std::string input_;
  std::vector<std::filesystem::path> images_;
  std::size_t position_ = 0;
  cv::VideoCapture capture_;
  bool live_ = false;
  std::optional<double> frame_count_;
  std::optional<double> frame_rate_;
};

}  // namespace reprocs::cli
