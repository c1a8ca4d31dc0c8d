#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <reprocs/video/plate.hpp>
#include <reprocs/video/survey.hpp>

namespace reprocs::video {

/// One pass over a large frame at its full size, for what is too small to move the cells' means. A cell's energy is
/// the variance of frame - plate inside it, so light, which moves all its pixels alike, adds little.
class FineScan {
 public:
  /// Gives a verdict for each cell, or none if cells are 2x2 pixels, since the grid then misses nothing.
  void scan(const Picture& picture, const Plate& plate, const SceneModel& model, float sensitivity, Flags& verdicts) {
    const Grid& grid = model.grid;
    const Index stride = grid.stride();
    if (picture.format.cell_size == 2) return verdicts.resize(0);
    if (grain_.size() == 0) grain_.setZero(stride);
    picture.format.with_depth([&]<class Value>(Value) { sum_squares<Value>(picture, plate); });
    subtract_means(picture, plate);

    typical_ = std::max(sampled(energy_, model, 0.5F), least_grain);
    const auto slope = [&](Index plane) { return model.slopes.segment(plane * stride, stride).array().square(); };
    const float on_edges = 1 / static_cast<float>(learned_ + 1);  // Stands in for the edges' unlearned flicker.
    ratio_ = energy_.array() / ((grain_.array() + typical_ + on_edges * (slope(0) + slope(1))) *
                                (1 + blink_penalty * model.blinking.array()));
    // Specks are rare, so when many cells are off, it is the camera or the light that has moved.
    limit_ = least_ratio * std::max(1.0F, sampled(ratio_, model, quiet_share)) / (sensitivity * sensitivity);
    verdicts.setZero(stride);
    cv::compare(grid.image(ratio_), limit_, grid.image(verdicts), cv::CMP_GT);
    regions_.find(grid, verdicts);
    picture.format.with_depth([&]<class Value>(Value) {
      for (const Run& run : regions_.runs()) {
        for (cv::Point place(run.left, run.y); place.x < run.right; ++place.x) {
          const Index cell = grid.cell(place.x, place.y);
          verdicts[cell] = judge<Value>(picture, plate, place, energy_[cell], model.held[cell]);
        }
      }
    });
  }

  /// Learns each cell's usual energy from the last scan. Call it after the model has learned from that frame.
  void learn(const SceneModel& model) {
    if (energy_.size() == 0) return;
    learned_ = std::min(learned_ + 1, memory);
    const auto clipped = energy_.array() * limit_ / ratio_.array().max(limit_) + above_denormals;
    grain_.array() += model.trust.array() * (clipped - grain_.array()) / static_cast<float>(learned_ + 1);
  }

  /// The usual variance of a pixel about the plate. 0 if there is no scan.
  [[nodiscard]] float noise_in(Index cell) const { return energy_.size() > 0 ? std::max(grain_[cell], typical_) : 0; }

  [[nodiscard]] bool fits(const Grid& grid) const {
    return (grain_.size() == 0 || grain_.size() == grid.stride()) && learned_ >= 0 && learned_ <= memory;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("grain", grain_);
    archive("learned", learned_);
  }

 private:
  static constexpr int memory = 50;             // Frames.
  static constexpr float least_grain = 2.0F;    // A variance, in grey levels: rounding and compression.
  static constexpr float least_ratio = 7.0F;    // Of a cell's energy to its usual one.
  static constexpr float blink_penalty = 4.0F;  // A cell that always blinks needs 5 times the energy.
  static constexpr float quiet_share = 0.95F;   // The quantile of that ratio which scales the limit.
  static constexpr float least_novelty = 0.2F;  // Energy over the plate's variance. A line that wobbles gives less.
  static constexpr float ghost_frames = 8.0F;   // Held this long, a cell may be a ghost. Moving specks leave sooner.
  static constexpr int margin = 2;              // Pixels around a cell, or a speck that fills it has no variance.

  /// A ghost is detail that the plate has and the frame has lost.
  template <class Value>
  static std::uint8_t judge(const Picture& picture, const Plate& plate, cv::Point cell, float energy, float held) {
    const int side = picture.format.cell_size;
    const cv::Rect own(cell * side, cv::Size(side, side));
    const cv::Rect around = (own - cv::Point(margin, margin) + cv::Size(margin, margin) * 2) & picture.in_view();
    const double in_plate = variance_of<Value>(plate.image(picture.format), around);
    if (energy < least_novelty * in_plate * picture.format.scale() * picture.format.scale()) return Verdict::background;
    const bool ghost = held >= ghost_frames && variance_of<Value>(picture.frame, around + picture.offset) < in_plate;
    return ghost ? Verdict::ghost : Verdict::object;
  }

  /// Of the green, or the grey. cv::meanStdDev costs several times as much on so few pixels.
  template <class Value>
  static double variance_of(const cv::Mat& image, const cv::Rect& part) {
    const int channels = image.channels();
    double sum = 0;
    double squares = 0;
    for (int y = part.y; y < part.br().y; ++y) {
      const Value* pixel = image.ptr<Value>(y, part.x) + (channels > 1 ? 1 : 0);
      for (int x = 0; x < part.width; ++x, pixel += channels) {
        const double value = *pixel;
        sum += value;
        squares += value * value;
      }
    }
    return (squares - sum * sum / part.area()) / part.area();
  }

  /// Sums down each column of a row of cells, which vectorizes whatever the channels, and then across each cell.
  template <class Value>
  void sum_squares(const Picture& picture, const Plate& plate) {
    const FrameFormat& format = picture.format;
    const Grid grid = format.grid();
    const int side = format.cell_size;
    const Index length = Index{side} * format.channels();
    const cv::Rect cells = picture.cells_in_view();
    const cv::Mat known = plate.image(format);
    const auto scale = static_cast<float>(format.scale());
    energy_.setZero(grid.stride());
    columns_.resize(length * cells.width);
    const auto squares = [&](int row) {
      const cv::Point first(cells.x * side, row);
      const auto found = values_from<Value>(picture.frame, first + picture.offset, columns_.size());
      return ((found - values_from<Value>(known, first, columns_.size())) * scale).square();
    };
    for (int y = cells.y; y < cells.br().y; ++y) {
      columns_.setZero();
      for (int row = y * side; row < (y + 1) * side; row += 2) columns_.array() += squares(row) + squares(row + 1);
      float* energy = &energy_[grid.cell(cells.x, y)];
      for (Index first = 0; first < columns_.size(); first += length) {
        Eigen::Array4f sum = Eigen::Array4f::Zero();
        for (Index i = first; i < first + length; i += 4) sum += columns_.segment<4>(i).array();
        *energy++ = format.channels() == 4 ? sum.head<3>().sum() : sum.sum();
      }
    }
  }

  void subtract_means(const Picture& picture, const Plate& plate) {
    const Index stride = energy_.size();
    const auto mean = [&](Index colour) {
      return (picture.cells - plate.cells()).segment(colour * stride, stride).array().square();
    };
    const int side = picture.format.cell_size;
    const auto count = static_cast<float>(side * side * std::min(picture.format.channels(), 3));
    energy_.array() = energy_.array() / count - (mean(0) + mean(1) + mean(2)) / 3;
    for (float& value : energy_) value = is_finite(value) ? value : 0;
    energy_ = energy_.cwiseMax(0.0F);
  }

  float sampled(const Plane& values, const SceneModel& model, float share) {
    constexpr Index wanted_cells = 500;
    const Index cells = model.grid.cells();
    sample_.clear();
    for (Index i = 0; i < cells; i += cells / wanted_cells | 1) {
      if (model.trust[i] > 0) sample_.push_back(values[i]);
    }
    return quantile(sample_, share);
  }

  Plane grain_;  // Each cell's usual energy.
  int learned_ = 0;

  Plane energy_;
  Plane ratio_;
  Plane columns_;
  float typical_ = 0;
  float limit_ = 0;
  std::vector<float> sample_;
  Regions regions_;
};

}  // namespace reprocs::video
