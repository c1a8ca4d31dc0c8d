#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <opencv2/core.hpp>

#include <reprocs/video/resampler.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// The background's fine detail, which the grid is too coarse for: each pixel as it was last seen uncovered.
class Plate {
 public:
  void start_from(const cv::Mat& frame) {
    bytes_.resize(frame.total() * frame.elemSize());
    frame.copyTo(cv::Mat(frame.size(), frame.type(), bytes_.data()));
  }

  /// Copies the uncovered parts of a few rows, so that all are renewed every 16 frames.
  void renew(const FrameFormat& format, const SceneModel& model, const cv::Mat& frame, cv::Point shift) {
    constexpr int period = 16;
    const Grid& grid = model.grid;
    const int cell = format.cell_size;
    const cv::Point offset = shift * (cell / 2);
    const cv::Rect whole({}, format.size());
    const cv::Mat plate = image(format);
    for (auto y = static_cast<int>(model.learned % period); y < grid.height; y += period) {
      const float* row = &model.trust[grid.cell(0, y)];
      const float* const end = row + grid.width;
      for (const float* first = std::find(row, end, 1.0F); first != end;) {
        const float* const last = std::find(first, end, 0.0F);
        const cv::Point corner(last == end ? format.width : static_cast<int>(last - row) * cell,
                               y + 1 == grid.height ? format.height : (y + 1) * cell);
        const cv::Rect part = cv::Rect(cv::Point(static_cast<int>(first - row), y) * cell, corner) & (whole - offset);
        if (!part.empty()) frame(part + offset).copyTo(plate(part));
        first = std::find(last, end, 1.0F);
      }
    }
  }

  /// The model's background with the plate's detail, in the frames' own type.
  void render(const FrameFormat& format, const SceneModel& model, cv::OutputArray background) const {
    const Grid& grid = model.grid;
    const Index stride = grid.stride();
    cv::Mat detailed;
    image(format).convertTo(detailed, CV_32F);
    cv::patchNaNs(detailed);
    const double limit = Resampler::limit * format.white / 255;
    if (format.floating()) detailed = cv::max(cv::min(detailed, limit), -limit);
    Resampler resampler;
    Plane coarse;
    FrameFormat as_float = format;
    as_float.type = detailed.type();
    resampler.load(as_float, detailed);
    resampler.sample({}, format.white, coarse);
    // Each cell is scaled to the background's level, since it may have been copied in another light.
    const Plane gain = ((model.background.array().abs() + 1) / (coarse.array().abs() + 1)).min(4.0F);
    const Plane offset = (model.background - gain.cwiseProduct(coarse)) * static_cast<float>(format.white / 255);
    const int channels = format.channels();
    const int shift = std::ilogb(format.cell_size);
    for (int y = 0; y < format.height; ++y) {
      auto* pixel = detailed.ptr<float>(y);
      for (int x = 0; x < format.width; ++x, pixel += channels) {
        Index entry = grid.cell(std::min(x >> shift, grid.width - 1), std::min(y >> shift, grid.height - 1));
        for (int colour = 0; colour < std::min(channels, 3); ++colour, entry += stride) {
          pixel[colour] = gain[entry] * pixel[colour] + offset[entry];
        }
      }
    }
    detailed.convertTo(background, format.type);
  }

  [[nodiscard]] bool fits(const FrameFormat& format) const {
    return detail::count(bytes_) == Index{format.width} * format.height * CV_ELEM_SIZE(format.type);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("bytes", bytes_);
  }

 private:
  [[nodiscard]] cv::Mat image(const FrameFormat& format) const {
    return {format.size(), format.type, const_cast<std::uint8_t*>(bytes_.data())};
  }

  std::vector<std::uint8_t> bytes_;
};

}  // namespace reprocs::video
