#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <opencv2/core.hpp>

#include <reprocs/video/picture.hpp>
#include <reprocs/video/regions.hpp>
#include <reprocs/video/resampler.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// The background's fine detail, which the grid is too coarse for: each pixel as it was last seen uncovered.
class Plate {
 public:
  void start_from(const FrameFormat& format, const cv::Mat& frame) {
    bytes_.resize(frame.total() * frame.elemSize());
    frame.copyTo(image(format));
    measure(format);
  }

  /// Copies the trusted cells of every 16th row, a different set of rows each frame, and all the `absorbed` cells.
  void renew(const Picture& picture, const SceneModel& model, const Flags& absorbed) {
    const Grid& grid = model.grid;
    for (auto y = static_cast<int>(model.learned % renewal_period); y < grid.height; y += renewal_period) {
      const float* row = &model.trust[grid.cell(0, y)];
      const float* const end = row + grid.width;
      for (const float* first = std::find(row, end, 1.0F); first != end;) {
        const float* const last = std::find(first, end, 0.0F);
        copy(picture, {y, static_cast<int>(first - row), static_cast<int>(last - row)});
        first = std::find(last, end, 1.0F);
      }
    }
    regions_.find(grid, absorbed);
    for (const Run& run : regions_.runs()) copy(picture, run);
  }

  /// Sets `gain` and `offset` for each value in a row of the run's pixels, so that gain * plate + offset is the
  /// `background` in full detail. The plate may have been copied in another light.
  void relight(const FrameFormat& format, const Plane& background, const Run& run, Plane& gain, Plane& offset) const {
    const Grid grid = format.grid();
    const int channels = format.channels();
    const Index length = Index{format.cell_size} * channels;
    if (gain.size() < length * grid.width) {
      gain.resize(length * grid.width);
      offset.resize(gain.size());
    }
    const auto unit = static_cast<float>(1 / format.scale());
    const auto black = static_cast<float>(format.black);
    for (int colour = 0; colour < channels; ++colour) {
      Index entry = std::min(colour, 2) * grid.stride() + grid.cell(run.left, run.y);
      for (Index first = colour; first < length * run.length(); first += length, ++entry) {
        const float ratio = std::min(
            (std::abs(background[entry]) + SceneModel::dim_level) / (std::abs(cells_[entry]) + SceneModel::dim_level),
            most_gain);
        const float rest = (background[entry] - ratio * cells_[entry]) * unit + (1 - ratio) * black;
        for (Index i = first; i < first + length; i += channels) {
          gain[i] = colour < 3 ? ratio : 1;
          offset[i] = colour < 3 ? rest : 0;
        }
      }
    }
  }

  /// The `background` with the plate's detail, in the frames' own type.
  void render(const FrameFormat& format, const Plane& background, cv::OutputArray result) const {
    const Grid grid = format.grid();
    cv::Mat detailed;
    image(format).convertTo(detailed, CV_32F);
    cv::patchNaNs(detailed);
    const double limit = std::abs(format.black) + Resampler::limit / format.scale();
    if (format.floating()) detailed = cv::max(cv::min(detailed, limit), -limit);
    const Index whole = Index{grid.width} * format.cell_size * format.channels();
    const Index beyond = Index{format.width} * format.channels() - whole;
    Plane gain;
    Plane offset;
    for (int y = 0; y < format.height; ++y) {
      const int row = y / format.cell_size;
      if (y % format.cell_size == 0 && row < grid.height)
        relight(format, background, {row, 0, grid.width}, gain, offset);
      Eigen::Map<Plane> values(detailed.ptr<float>(y), whole + beyond);
      values.head(whole) = values.head(whole).cwiseProduct(gain) + offset;
      values.tail(beyond) = values.tail(beyond).cwiseProduct(gain.tail(beyond)) + offset.tail(beyond);
    }
    detailed.convertTo(result, format.type);
  }

  [[nodiscard]] cv::Mat image(const FrameFormat& format) const {
    return {format.size(), format.type, const_cast<std::uint8_t*>(bytes_.data())};
  }

  /// The plate, shrunk as a frame is.
  [[nodiscard]] const Plane& cells() const { return cells_; }

  /// Whether a loaded plate suits the format. It rebuilds the cells if the state had none.
  [[nodiscard]] bool restore(const FrameFormat& format) {
    if (detail::count(bytes_) != Index{format.width} * format.height * CV_ELEM_SIZE(format.type)) return false;
    if (cells_.size() == 0) measure(format);
    return cells_.size() == 3 * format.grid().stride();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("bytes", bytes_);
    archive("cells", cells_);
  }

 private:
  static constexpr int renewal_period = 16;  // Frames.
  static constexpr float most_gain = 4.0F;   // More would only magnify the plate's noise.

  void measure(const FrameFormat& format) {
    Resampler resampler;
    resampler.load(format, image(format));
    cells_.resize(0);
    resampler.sample({}, cells_);
    for (float& value : cells_) value = is_finite(value) ? value : 0;
  }

  void copy(const Picture& picture, const Run& run) {
    const FrameFormat& format = picture.format;
    const Grid grid = format.grid();
    const int side = format.cell_size;
    const cv::Point corner(run.right == grid.width ? format.width : run.right * side,
                           run.y + 1 == grid.height ? format.height : (run.y + 1) * side);
    const cv::Rect part = cv::Rect(cv::Point(run.left, run.y) * side, corner) & picture.in_view();
    if (!part.empty()) picture.frame(part + picture.offset).copyTo(image(format)(part));
    for (Index first = grid.cell(run.left, run.y); first < cells_.size(); first += grid.stride()) {
      cells_.segment(first, run.length()) = picture.cells.segment(first, run.length());
    }
  }

  std::vector<std::uint8_t> bytes_;
  Plane cells_;
  Regions regions_;
};

}  // namespace reprocs::video
