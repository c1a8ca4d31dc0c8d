#pragma once

#include <opencv2/core.hpp>

#include <reprocs/video/resampler.hpp>

namespace reprocs::video {

/// The pixels of one frame that the caller knows to be foreground. The tracker sees the cells that they touch as
/// missing entries, so it does not learn them, however long they stay.
class KnownForeground {
 public:
  /// `mask` may be empty. It is copied, so it may also be the mask that the frame's result goes to.
  void set(const cv::Mat& mask, const FrameFormat& format) {
    if (mask.empty()) return pixels_.release();
    if (mask.type() != CV_8UC1 || mask.dims != 2 || mask.size() != format.size()) {
      throw InvalidInput(detail::text("the known foreground is ", FrameFormat::describe(mask), ", but must be ",
                                      format.width, "x", format.height, " CV_8UC1"));
    }
    cv::compare(mask, 0, pixels_, cv::CMP_NE);
  }

  void hide_in(const FrameFormat& format, cv::Point shift, Plane& planes) {
    if (pixels_.empty()) return;
    FrameFormat of_mask;
    of_mask.width = format.width;
    of_mask.height = format.height;
    of_mask.cell_size = format.cell_size;
    resampler_.load(of_mask, pixels_);
    resampler_.sample(shift, cells_);
    planes = (cells_.array() > 0).select(Resampler::gap, planes);
  }

  void add_to(cv::OutputArray mask) const {
    if (!pixels_.empty()) cv::bitwise_or(mask, pixels_, mask);
  }

 private:
  cv::Mat pixels_;
  Resampler resampler_;
  Plane cells_;
};

}  // namespace reprocs::video
