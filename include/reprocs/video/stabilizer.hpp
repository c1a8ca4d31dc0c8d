#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <vector>

#include <reprocs/core/finite.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// Finds a shaking camera's shift, by matching landmarks of the band-passed background against the frame.
class Stabilizer {
 public:
  /// Picks the cell with the best signal-to-noise ratio in each block of the background.
  void choose_landmarks(const SceneModel& model) {
    const Grid& grid = model.grid;
    brightness_ = find_details(grid, model.background);
    landmarks_.clear();
    const int block = std::max(4, static_cast<int>(std::sqrt(detail::real(grid.cells()) / wanted_landmarks)));
    for (int top = 2; top + block + 2 <= grid.height; top += block) {
      for (int left = 2; left + block + 2 <= grid.width; left += block) choose_in(model, {left, top, block, block});
    }
  }

  /// In cells: where the frame shows what the model has at (0, 0). It is 0 unless the evidence is clear.
  cv::Point2f find_shift(const Grid& grid, const Plane& frame) {
    if (landmarks_.size() < least_landmarks) return {};
    const float gain = std::clamp(brightness_ / find_details(grid, frame), 1 / most_gain, most_gain);
    padded_.resize(grid.width + 2 * margin, grid.height + 2 * margin);
    if (padded_for_ != grid) padded_.setZero();
    padded_for_ = grid;
    padded_.block(margin, margin, grid.width, grid.height) = gain * grid.array(details_.data());
    if (const auto slight = search(1)) return *slight;
    return search(2).value_or(cv::Point2f());
  }

  [[nodiscard]] bool fits(const Grid& grid) const {
    return std::all_of(landmarks_.begin(), landmarks_.end(),
                       [&](const Landmark& landmark) { return grid.contains(landmark.x, landmark.y); });
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("landmarks", landmarks_);
    archive("brightness", brightness_);
  }

 private:
  static constexpr int margin = pack_size;
  static constexpr double wanted_landmarks = 250;
  static constexpr std::size_t least_landmarks = 24;  // Fewer match by chance.
  static constexpr float most_gain = 10.0F;           // By which a darker frame is brightened to match.
  static constexpr float least_clarity = 0.1F;        // A detail's square over the noise's variance.
  static constexpr float clear_match = 0.7F;          // The best cost must be under this share of the mean cost.
  static constexpr float clear_dip = 0.85F;           // Likewise for the cost of no shift, to count as a minimum.

  struct Landmark {
    int x = 0;
    int y = 0;
    float detail = 0;
    float weight = 0;

    template <class Archive>
    void serialize(Archive& archive) {
      archive("x", x);
      archive("y", y);
      archive("detail", detail);
      archive("weight", weight);
    }
  };

  /// Band-passes the luma, which removes both noise and lighting. Returns the mean luma.
  float find_details(const Grid& grid, const Plane& colours) {
    find_luma(grid, colours, luma_);
    if (!all_finite(luma_.data(), luma_.size())) {
      std::ranges::replace_if(
          luma_, [](float value) { return !is_finite(value); }, brightness_);
    }
    smooth(grid, luma_, details_, scratch_);
    smooth(grid, details_, luma_, scratch_);
    details_ -= luma_;
    return std::abs(luma_.mean()) + 1;
  }

  void choose_in(const SceneModel& model, const cv::Rect& block) {
    Landmark best;
    for (int y = block.y; y < block.y + block.height; y += 2) {
      for (int x = block.x; x < block.x + block.width; ++x) {
        const Index cell = model.grid.cell(x, y);
        const float clarity = model.trust[cell] * details_[cell] * details_[cell] / model.noise_in(cell);
        if (clarity > best.weight) best = {x, y, details_[cell], clarity};
      }
    }
    if (best.weight < least_clarity) return;
    best.weight = std::min(best.weight, 1.0F);
    landmarks_.push_back(best);
  }

  /// The cost of each shift in a square this many packs wide. A landmark's cost is capped, since it may be covered.
  [[gnu::flatten]] void sum_costs(Index packs) {
    const Index side = packs * pack_size;
    const Index corner = margin - side / 2;
    costs_.setZero(side, side);
    for (const Landmark& landmark : landmarks_) {
      const float scale = landmark.weight / (std::abs(landmark.detail) + 1);
      for (Index y = 0; y < side; ++y) {
        const float* row = &padded_(landmark.x + corner, landmark.y + corner + y);
        for (Index x = 0; x < side; x += pack_size) {
          pack(&costs_(x, y)) += ((pack(row + x) - landmark.detail).abs() * scale).min(landmark.weight);
        }
      }
    }
  }

  std::optional<cv::Point2f> search(Index packs) {
    sum_costs(packs);
    const Index centre = costs_.rows() / 2;
    Index x = 0;
    Index y = 0;
    const float best = costs_.minCoeff(&x, &y);
    if (!(best < clear_match * costs_.mean())) return std::nullopt;
    // A clear local minimum at no shift means that the camera is still, and what moved was a large object.
    // Straight edges make a valley in the costs, so the minimum must be clear along both its row and its column.
    const float unmoved = costs_(centre, centre);
    const float around = std::min({costs_.mean(), costs_.row(centre).mean(), costs_.col(centre).mean()});
    if (unmoved < clear_dip * around && unmoved == costs_.block<3, 3>(centre - 1, centre - 1).minCoeff()) {
      return cv::Point2f();
    }
    if (std::min(x, y) == 0 || std::max(x, y) == costs_.rows() - 1) return std::nullopt;
    // Sub-cell refinement fits a V, the shape of a sum of absolute differences near its minimum.
    const auto refine = [&](Index position, float before, float after) {
      return static_cast<float>(position - centre) + 0.5F * (before - after) / (std::max(before, after) - best + 1e-3F);
    };
    return cv::Point2f(refine(x, costs_(x - 1, y), costs_(x + 1, y)), refine(y, costs_(x, y - 1), costs_(x, y + 1)));
  }

  std::vector<Landmark> landmarks_;
  float brightness_ = 1;
  Plane luma_;
  Plane details_;
  Plane scratch_;
  Grid padded_for_;
  Field padded_;
  Field costs_;
};

}  // namespace reprocs::video
