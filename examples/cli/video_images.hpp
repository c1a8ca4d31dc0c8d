#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "video_source.hpp"

namespace reprocs::cli {

void require_readable(const std::filesystem::path& path);

/// With its dot.
std::string lower_extension(const std::filesystem::path& path);

bool is_tiff(const std::filesystem::path& path);

/// cv::imread, but a failure throws DataError.
cv::Mat read_image(const std::filesystem::path& path, int flags);

/// The images among some files, in natural order. Each page of a TIFF is a frame.
class VideoImages final : public VideoSource {
 public:
  VideoImages(std::vector<std::filesystem::path> files, const std::string& name);

  Frame next() override;
  [[nodiscard]] const Facts& facts() const override { return facts_; }

 private:
  cv::Mat next_page(const std::filesystem::path& file);

  Facts facts_;
  std::vector<int> pages_;  // Of each image.
  std::size_t image_ = 0;
  int page_ = 0;
  std::vector<cv::Mat> read_ahead_;  // The next page is the last.
  std::size_t page_bytes_ = 0;
};

}  // namespace reprocs::cli
