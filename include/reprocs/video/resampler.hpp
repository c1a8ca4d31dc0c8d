#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <opencv2/imgproc.hpp>

#include <reprocs/core/finite.hpp>
#include <reprocs/video/frame_format.hpp>

namespace reprocs::video {

/// Takes frames down to the grid. Shifts are in half cells.
class Resampler {
 public:
  /// Halves the frame until a cell is 2x2. OpenCV halves many times faster than it shrinks by any other factor.
  void load(const FrameFormat& format, const cv::Mat& frame) {
    format_ = format;
    fine_ = frame(cv::Rect({}, format.grid().size() * format.cell_size));
    levels_.resize(static_cast<std::size_t>(std::ilogb(format.cell_size)) - 1);
    for (cv::Mat& level : levels_) {
      cv::resize(fine_, level, fine_.size() / 2, 0, 0, cv::INTER_AREA);
      fine_ = level;
    }
  }

  /// Lets go of the caller's frame.
  void unload() { fine_.release(); }

  /// The values of the loaded frame's cells in its own units, leaving out those that are 0 or not finite.
  [[nodiscard]] std::vector<double> values() {
    shrink({});
    std::vector<double> result;
    for (int colour = 0; colour < std::min(3, format_.channels()); ++colour) {
      for (const double value : cv::Mat1d(detail::at(colours_, colour))) {
        if (is_finite(value) && value != 0) result.push_back(value);
      }
    }
    return result;
  }

  /// The loaded frame as three planes of grey levels. Entries that are not finite become NaN, and so does the blue of
  /// the cells that the shift takes out of view.
  void sample(cv::Point shift, Plane& planes) {
    const Grid grid = format_.grid();
    if (planes.size() != 3 * grid.stride()) planes.setZero(3 * grid.stride());
    shrink(shift);
    for (int colour = 0; colour < 3; ++colour) {
      const cv::Mat& source = detail::at(colours_, format_.channels() == 1 ? 0 : colour);
      source.convertTo(grid.image(planes, colour), CV_32F, format_.scale(), -format_.black * format_.scale());
    }
    if (format_.depth() != CV_8U) tame(planes);
    if (shift == cv::Point()) return;
    const cv::Rect whole({}, grid.size());
    const cv::Rect in_view = whole & (whole - cv::Point(cells_in(shift.x, 2), cells_in(shift.y, 2)));
    for (int y = 0; y < grid.height; ++y) {
      const bool outside = y < in_view.y || y >= in_view.br().y;
      planes.segment(grid.cell(0, y), outside ? grid.width : in_view.x).setConstant(gap);
      planes.segment(grid.cell(in_view.br().x, y), grid.width - in_view.br().x).setConstant(gap);
    }
  }

  static constexpr float limit = 1e5F;  ///< The largest magnitude passed on, in grey levels.
  static constexpr float gap = std::numeric_limits<float>::quiet_NaN();

 private:
  /// Rounds away from zero.
  static int cells_in(int length, int cell) { return (length + (length < 0 ? 1 - cell : cell - 1)) / cell; }

  /// Keeps the model's sums of squares finite, whatever a frame holds.
  static void tame(Plane& planes) {
    for (float& value : planes) value = is_finite(value) ? std::clamp(value, -limit, limit) : gap;
  }

  void shrink(cv::Point shift) {
    if (shift != cv::Point()) {
      const cv::Rect whole({}, fine_.size());
      cv::copyMakeBorder(fine_(whole & (whole + shift)), shifted_, std::max(0, -shift.y), std::max(0, shift.y),
                         std::max(0, -shift.x), std::max(0, shift.x), cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
    }
    cv::resize(shift == cv::Point() ? fine_ : shifted_, halved_, fine_.size() / 2, 0, 0, cv::INTER_AREA);
    cv::split(halved_, colours_);
  }

  FrameFormat format_;
  std::vector<cv::Mat> levels_;
  std::vector<cv::Mat> colours_;
  cv::Mat fine_, shifted_, halved_;
};

}  // namespace reprocs::video
