#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <opencv2/core.hpp>

#include <reprocs/core/finite.hpp>
#include <reprocs/video/frame_format.hpp>

namespace reprocs::video {

/// The pixels for which a depth or thermal camera has no reading: in a deep frame of one channel, those that are 0 or
/// not finite. They are patched with the background, so that nothing later takes them for objects.
class Holes {
 public:
  /// A first frame, with each hole set to the last valid pixel in raster order. That is a guess until it is read.
  [[nodiscard]] cv::Mat guess(const FrameFormat& format, const cv::Mat& frame) {
    guessed_.clear();
    if (!find(format, frame)) return frame;
    guessed_.assign(holes_.begin(), holes_.end());
    cv::Mat patched = frame.clone();
    format.with_depth([&]<class Value>(Value) {
      auto* pixel = patched.ptr<Value>();
      const auto first_read = std::find(guessed_.begin(), guessed_.end(), 0);
      Value last = first_read == guessed_.end() ? 0 : pixel[first_read - guessed_.begin()];
      for (const std::uint8_t hole : guessed_) {
        if (hole != 0) *pixel = last;
        last = *pixel++;
      }
    });
    return patched;
  }

  /// A later frame, with the `background` in its holes. If `learning`, `revealed` flags the cells in which a guessed
  /// pixel has its first reading, for the model to absorb. Otherwise guessed pixels stay holes.
  [[nodiscard]] cv::Mat patch(const FrameFormat& format, const cv::Mat& frame, const cv::Mat& background, bool learning,
                              Flags& revealed) {
    revealed.resize(0);
    if (!find(format, frame) && guessed_.empty()) return frame;
    if (!guessed_.empty()) {
      cv::Mat1b guessed(format.height, format.width, guessed_.data());
      if (learning) {
        flag_cells(format, guessed > holes_, revealed);
        guessed &= holes_;
        if (cv::countNonZero(guessed) == 0) guessed_.clear();
      } else {
        holes_ |= guessed;
      }
    }
    frame.copyTo(patched_);
    background.copyTo(patched_, holes_);
    return patched_;
  }

  [[nodiscard]] bool fits(const FrameFormat& format) const {
    return guessed_.empty() || (possible_in(format) && detail::count(guessed_) == format.size().area());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("guessed", guessed_);
  }

 private:
  // Where a camera clips at black, the zeros come with many values just above them.
  static constexpr double dark_share = 0.02;  // Of white.
  static constexpr int zeros_per_dark = 8;

  static bool possible_in(const FrameFormat& format) { return format.channels() == 1 && format.depth() != CV_8U; }

  /// Sets `holes_`, and returns whether there are any.
  bool find(const FrameFormat& format, const cv::Mat& frame) {
    if (!possible_in(format)) return false;
    cv::compare(frame, 0, holes_, cv::CMP_EQ);
    if (const int zeros = cv::countNonZero(holes_); zeros > 0) {
      cv::inRange(frame, -dark_share * format.white, dark_share * format.white, scratch_);
      if (cv::countNonZero(scratch_) - zeros > zeros / zeros_per_dark) holes_ = 0;
    }
    if (format.floating()) {
      format.with_depth([&]<class Value>(Value) {
        for (int y = 0; y < frame.rows; ++y) {
          const auto* pixel = frame.ptr<Value>(y);
          for (int x = 0; x < frame.cols; ++x)
            holes_(y, x) = is_finite(static_cast<float>(pixel[x])) ? holes_(y, x) : flagged;
        }
      });
    }
    return cv::countNonZero(holes_) > 0;
  }

  static void flag_cells(const FrameFormat& format, const cv::Mat& pixels, Flags& cells) {
    const Grid grid = format.grid();
    std::vector<cv::Point> places;
    cv::findNonZero(pixels(cv::Rect({}, grid.size() * format.cell_size)), places);
    cells.setZero(grid.stride());
    for (const cv::Point& place : places)
      cells[grid.cell(place.x / format.cell_size, place.y / format.cell_size)] = flagged;
  }

  std::vector<std::uint8_t> guessed_;  // A flag per pixel; empty if there are none.
  cv::Mat1b holes_;
  cv::Mat scratch_;
  cv::Mat patched_;
};

}  // namespace reprocs::video
