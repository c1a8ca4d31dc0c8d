#pragma once

#include <cstdint>

#include <opencv2/core.hpp>

#include <reprocs/video/resampler.hpp>

namespace reprocs::video {

/// The pixels that the caller has no interest in. The tracker sees the cells wholly inside it as missing entries.
class IgnoredArea {
 public:
  IgnoredArea() = default;

  explicit IgnoredArea(const cv::Mat& mask) {
    if (mask.empty()) return;
    if (mask.type() != CV_8UC1 || mask.dims != 2) {
      throw InvalidInput(detail::text("the ignore mask is ", cv::typeToString(mask.type()), " in ", mask.dims,
                                      " dimensions, but must be a CV_8UC1 image"));
    }
    watched_.resize(mask.cols, mask.rows);
    cv::compare(mask, 0, image(), cv::CMP_EQ);
  }

  void require_size(cv::Size frame) const {
    if (watched_.size() == 0 || image().size() == frame) return;
    throw InvalidInput(detail::text("the ignore mask is ", watched_.rows(), "x", watched_.cols(),
                                    ", but the frames are ", frame.width, "x", frame.height));
  }

  /// The mask lies on the frame, so it moves with the `shift` by which the cells were steadied.
  void hide_in(const FrameFormat& format, cv::Point shift, Plane& planes) {
    if (watched_.size() == 0) return;
    const Grid grid = format.grid();
    if (hidden_.size() != grid.stride()) {
      hidden_.setZero(grid.stride());
      const cv::Mat cells = grid.image(hidden_);
      cv::resize(image()(cv::Rect({}, grid.size() * format.cell_size)), cells, grid.size(), 0, 0, cv::INTER_AREA);
      cv::compare(cells, 0, cells, cv::CMP_EQ);
    }
    const cv::Rect whole({}, grid.size());
    const cv::Point near_cells(shift.x / 2, shift.y / 2);  // An odd shift makes each cell straddle two.
    for (const int x : {near_cells.x, shift.x - near_cells.x}) {
      for (const int y : {near_cells.y, shift.y - near_cells.y}) {
        const cv::Rect target = whole & (whole - cv::Point(x, y));
        grid.image(planes)(target).setTo(Resampler::gap, grid.image(hidden_)(target + cv::Point(x, y)));
      }
    }
  }

  void clear_from(cv::OutputArray mask) const {
    if (watched_.size() > 0) cv::bitwise_and(mask, image(), mask);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("watched", watched_);
  }

 private:
  [[nodiscard]] cv::Mat image() const {
    return {static_cast<int>(watched_.cols()), static_cast<int>(watched_.rows()), CV_8UC1,
            const_cast<std::uint8_t*>(watched_.data())};
  }

  Matrix<std::uint8_t> watched_;  // Indexed (x, y).
  Flags hidden_;
};

}  // namespace reprocs::video
