#pragma once

#include <algorithm>
#include <cstdint>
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
  int cell_size = 2;   ///< Pixels along a cell's side: a power of two.
  double white = 255;  ///< The camera's full scale. Floats may exceed it.
  // A picture that fills little of that range, as a thermal one does, is magnified by `stretch` from `black` up.
  double black = 0;
  double stretch = 1;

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

  /// Grey levels per unit of a pixel's value.
  [[nodiscard]] double scale() const { return stretch * 255 / white; }
  bool operator==(const FrameFormat&) const = default;

  /// Calls `work` with a value of the pixels' type.
  template <class Work>
  void with_depth(Work&& work) const {
    if (depth() == CV_8U) return work(std::uint8_t{});
    if (depth() == CV_16U) return work(std::uint16_t{});
    if (depth() == CV_32F) return work(float{});
    work(double{});
  }

  [[nodiscard]] bool matches(const cv::Mat& frame) const {
    return frame.dims == 2 && frame.size() == size() && frame.type() == type;
  }

  static std::string describe(const cv::Mat& frame) {
    return frame.empty() ? "empty" : detail::text(frame.cols, "x", frame.rows, " ", cv::typeToString(frame.type()));
  }

  void require_match(const cv::Mat& frame) const {
    if (matches(frame)) return;
    throw InvalidInput(detail::text("the frame is ", describe(frame), ", but the model was learned from ", width, "x",
                                    height, " ", cv::typeToString(type), " frames"));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("width", width);
    archive("height", height);
    int code = depth() + depth_codes * (channels() - 1);
    archive("type", code);
    archive.expect(code >= 0 && code < 4 * depth_codes, "the frames' type");
    if constexpr (Archive::loading) type = CV_MAKETYPE(code % depth_codes, code / depth_codes + 1);
    archive("cell_size", cell_size);
    archive("white", white);
    archive("black", black);
    archive("stretch", stretch);
    archive.expect(usable() && cell_size >= 2 && (cell_size & (cell_size - 1)) == 0 && white > 0 && stretch > 0,
                   "the frames' format");
  }

 private:
  static constexpr int depth_codes = 8;  // States hold OpenCV 4's type codes; OpenCV 5 has others.

  [[nodiscard]] bool usable() const {
    return std::min(width, height) >= least_side && std::max(width, height) <= largest_side &&
           type == CV_MAT_TYPE(type) && (depth() == CV_8U || depth() == CV_16U || floating()) && channels() != 2 &&
           channels() <= 4;
  }
};

}  // namespace reprocs::video
