#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include <opencv2/core.hpp>

#include <reprocs/core/errors.hpp>
#include <reprocs/video/grid.hpp>

namespace reprocs::video {

/// The size and type of a stream's frames, and how they map to the grid.
struct FrameFormat {
  static constexpr int least_side = 2 * Grid::least_side;
  static constexpr int largest_side = 16384;

  int width = 0;
  int height = 0;
  int type = 0;
  int cell_size = 2;  ///< Pixels along a cell's side: a power of two.
  double white = 255;

  FrameFormat() = default;

  /// Throws InvalidInput for a frame that cannot be used.
  FrameFormat(const cv::Mat& frame, Index max_cells) : width(frame.cols), height(frame.rows), type(frame.type()) {
    if (frame.empty()) throw InvalidInput("the frame is empty");
    if (!usable()) {
      throw InvalidInput(detail::text("the frame is ", describe(frame), ", but must be from ", least_side, " to ",
                                      largest_side, " pixels a side, with 1, 3 or 4 channels of 8U, 16U, 32F or 64F"));
    }
    while (grid().cells() > max_cells && std::min(width, height) >= least_side * cell_size) cell_size *= 2;
  }

  /// The few pixels beyond the last whole cell take that cell's verdict.
  [[nodiscard]] Grid grid() const { return {width / cell_size, height / cell_size}; }
  [[nodiscard]] cv::Size size() const { return {width, height}; }
  [[nodiscard]] int depth() const { return CV_MAT_DEPTH(type); }
  [[nodiscard]] int channels() const { return CV_MAT_CN(type); }
  [[nodiscard]] bool floating() const { return depth() == CV_32F || depth() == CV_64F; }

  static std::string describe(const cv::Mat& frame) {
    return frame.empty() ? "empty" : detail::text(frame.cols, "x", frame.rows, " ", cv::typeToString(frame.type()));
  }

  void require_match(const cv::Mat& frame) const {
    if (frame.size() == size() && frame.type() == type) return;
    throw InvalidInput(detail::text("the frame is ", describe(frame), ", but the model was learned from ", width, "x",
                                    height, " ", cv::typeToString(type), " frames"));
  }

  /// The white level that suits a frame whose largest magnitude is `peak`: 16 bits often hold 10 or 12, and floats run
  /// to 1 or to 255.
  [[nodiscard]] double white_for(double peak) const {
    if (depth() == CV_8U) return 255;
    if (floating() && peak <= 2) return 1;
    return std::max(255.0, std::exp2(std::ceil(std::log2(peak + 1) - 0.1)) - 1);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("width", width);
    archive("height", height);
    archive("type", type);
    archive("cell_size", cell_size);
    archive("white", white);
    archive.expect(usable() && cell_size >= 2 && (cell_size & (cell_size - 1)) == 0 && white > 0, "the frames' format");
  }

 private:
  [[nodiscard]] bool usable() const {
    return std::min(width, height) >= least_side && std::max(width, height) <= largest_side &&
           type == CV_MAT_TYPE(type) && (depth() == CV_8U || depth() == CV_16U || floating()) && channels() != 2 &&
           channels() <= 4;
  }
};

}  // namespace reprocs::video
