#pragma once

#include <algorithm>
#include <cstdint>

#include <opencv2/imgproc.hpp>

#include <reprocs/video/fine_scan.hpp>

namespace reprocs::video {

/// Draws the mask. Each pixel in an object's cells is compared with the relit plate. In the cells on the object's rim
/// it must differ clearly to be marked; further in, it need only differ by more than the fine scan's noise, if any.
class Outline {
 public:
  static constexpr std::uint8_t shadow_mark = 127;

  /// What is known of one frame.
  struct Findings {
    const Picture& picture;
    const Plate& plate;
    const FineScan& scan;
    const SceneStep& step;
  };

  void draw(const Findings& findings, bool mark_shadows, cv::OutputArray mask) {
    const FrameFormat& format = findings.picture.format;
    canvas_.create(format.size(), CV_8U);
    canvas_ = 0;
    drawn_ = {};
    if (mark_shadows) draw_cells(findings, Verdict::shadow, shadow_mark);
    draw_cells(findings, Verdict::object, flagged);
    const cv::Rect cells = findings.picture.cells_in_view();
    const cv::Rect view(cells.tl() * format.cell_size, cells.size() * format.cell_size);
    if (!drawn_.empty()) {
      const cv::Mat part = canvas_((drawn_ - cv::Point(1, 1) + cv::Size(2, 2)) & view);
      cv::medianBlur(part, part, 3);
    }
    const cv::Rect place = view + findings.picture.offset;
    cv::copyMakeBorder(canvas_(view), mask, place.y, format.height - place.br().y, place.x, format.width - place.br().x,
                       cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  }

 private:
  static constexpr float rim_share = 0.25F;  // Of the strongest contrast nearby: where a blurred edge is cut.
  static constexpr int nearby = 5;           // Cells.
  static constexpr float rim_deviation = 3.2F;
  static constexpr float rim_noise = 6.0F;    // In variances of a pixel.
  static constexpr float inner_noise = 4.0F;  // Noise then passes too seldom to survive the median.

  void draw_cells(const Findings& findings, std::uint8_t verdict, std::uint8_t mark) {
    const FrameFormat& format = findings.picture.format;
    const Grid grid = format.grid();
    const int side = format.cell_size;
    const cv::Rect view = findings.picture.cells_in_view();
    cells_.setZero(grid.stride());
    inner_.resize(grid.stride());
    cv::compare(grid.image(findings.step.verdicts)(view), verdict, grid.image(cells_)(view), cv::CMP_EQ);
    cv::erode(grid.image(cells_)(view), grid.image(inner_)(view), cv::Mat(), {-1, -1}, 1,
              cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
    regions_.find(grid, cells_);
    limits_.resize(format.width);
    const auto colours = static_cast<float>(std::min(format.channels(), 3));
    for (const Run& run : regions_.runs()) {
      drawn_ |= cv::Rect(run.left * side, run.y * side, run.length() * side, side);
      for (int x = run.left; x < run.right; ++x) {
        const Index cell = grid.cell(x, run.y);
        const float noise = findings.scan.noise_in(cell);
        const float limit = inner_[cell] != 0 ? inner_noise * noise
                                              : std::max(rim_noise * noise, rim_limit(grid, findings.step, x, run.y));
        std::fill_n(&limits_[Index{x - run.left} * side], side, colours * limit);
      }
      findings.plate.relight(format, findings.step.low_rank, run, gain_, offset_);
      format.with_depth([&]<class Value>(Value) { draw_run<Value>(findings, run, mark); });
    }
  }

  /// The least squared contrast of a marked pixel in this cell of the rim.
  static float rim_limit(const Grid& grid, const SceneStep& step, int x, int y) {
    const int left = std::clamp(x - nearby / 2, 0, grid.width - nearby);
    const int top = std::clamp(y - nearby / 2, 0, grid.height - nearby);
    const auto block = grid.array(step.contrast.data()).block<nearby, nearby>(left, top);
    Eigen::Array<float, nearby, 1> strongest = block.col(0);
    for (int row = 1; row < nearby; ++row) strongest = strongest.max(block.col(row));
    const Index cell = grid.cell(x, y);
    const float variance =
        (step.contrast[cell] + above_denormals) / (step.deviation[cell] * step.deviation[cell] + above_denormals);
    return std::max(rim_share * rim_share * strongest.maxCoeff(), rim_deviation * rim_deviation * variance);
  }

  template <class Value>
  void draw_run(const Findings& findings, const Run& run, std::uint8_t mark) {
    const Picture& picture = findings.picture;
    const int side = picture.format.cell_size;
    const int channels = picture.format.channels();
    const auto scale = static_cast<float>(picture.format.scale());
    const Index pixels = Index{run.length()} * side;
    const Index count = pixels * channels;
    const cv::Mat known = findings.plate.image(picture.format);
    errors_.resize(gain_.size());
    for (cv::Point first(run.left * side, run.y * side); first.y < (run.y + 1) * side; ++first.y) {
      const auto found = values_from<Value>(picture.frame, first + picture.offset, count);
      const auto expected =
          gain_.head(count).array() * values_from<Value>(known, first, count) + offset_.head(count).array();
      errors_.head(count) = ((found - expected) * scale).square();
      const auto compare = channels == 1 ? mark_row<1> : channels == 3 ? mark_row<3> : mark_row<4>;
      compare(errors_.data(), limits_.data(), pixels, mark, canvas_.ptr(first.y, first.x));
    }
  }

  template <int channels>
  static void mark_row(const float* error, const float* limit, Index pixels, std::uint8_t mark, std::uint8_t* row) {
    for (Index x = 0; x < pixels; ++x, error += channels) {
      const float sum = channels == 1 ? error[0] : error[0] + error[1] + error[2];
      row[x] = sum >= limit[x] ? mark : 0;
    }
  }

  Flags cells_;
  Flags inner_;
  Regions regions_;
  Plane gain_, offset_, limits_, errors_;  // Along one row of a run.
  cv::Mat canvas_;
  cv::Rect drawn_;
};

}  // namespace reprocs::video
