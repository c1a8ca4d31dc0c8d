#pragma once

#include <opencv2/core.hpp>

#include <reprocs/video/frame_format.hpp>

namespace reprocs::video {

/// A frame, as pixels and as cells.
struct Picture {
  const FrameFormat& format;
  const cv::Mat& frame;
  cv::Point offset;    ///< Where the frame shows what the model has at (0, 0), in pixels.
  const Plane& cells;  ///< Aligned with the model, unlike `frame`.

  /// The part of the model's image that the frame shows, in pixels.
  [[nodiscard]] cv::Rect in_view() const { return cv::Rect({}, format.size()) & cv::Rect(-offset, format.size()); }

  /// The cells that it shows whole.
  [[nodiscard]] cv::Rect cells_in_view() const {
    const int side = format.cell_size;
    const cv::Rect view = in_view();
    return {cv::Point((view.x + side - 1) / side, (view.y + side - 1) / side),
            cv::Point(view.br().x / side, view.br().y / side)};
  }
};

/// Values along a row of an image, as an expression in floats.
template <class Value>
auto values_from(const cv::Mat& image, cv::Point first, Index count) {
  using Values = Eigen::Array<Value, Eigen::Dynamic, 1>;
  return Eigen::Map<const Values>(image.ptr<Value>(first.y, first.x), count).template cast<float>();
}

}  // namespace reprocs::video
