#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/video/regions.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// Finds cast shadows. Colour alone cannot tell them from grey clothes, so shape must agree: things stand upright, and
/// a shadow is an evenly dimmed patch, wide and low, with nothing solid above or below it.
class Shadows {
 public:
  /// Moves shadows from `candidates` into the step's verdicts.
  void remove(const Grid& grid, Flags& candidates, SceneStep& step) {
    shaded_ = candidates;
    blobs_.find(grid, candidates);
    extents_.assign(blobs_.count(), {grid.height, 0});
    for (const Run& run : blobs_.runs()) {
      extents_[run.region] = {std::min(extents_[run.region].start, run.y), run.y + 1};
      for (int x = run.left; x < run.right; ++x) {
        const Index cell = grid.cell(x, run.y);
        if (shaded_[cell] != 0 && solid(grid, step, cell)) clear_column(grid, cell);
      }
    }

    regions_.find(grid, shaded_);
    patches_.assign(regions_.count(), {grid.width, 0, 0, 0});
    auto whole = blobs_.runs().begin();
    for (const Run& run : regions_.runs()) {
      while (whole->y < run.y || whole->right < run.right) ++whole;
      Patch& patch = patches_[run.region];
      patch = {std::min(patch.left, run.left), std::max(patch.right, run.right), patch.area + run.length(),
               extents_[whole->region].size()};
    }
    for (const Run& run : regions_.runs()) {
      if (!patches_[run.region].lies_flat()) continue;
      paint(grid, run, 0, candidates);
      paint(grid, run, Verdict::shadow, step.verdicts);
    }
  }

 private:
  static constexpr float darkest = 0.3F;  // As shares of the background's luma.
  static constexpr float lightest = 1.1F;
  static constexpr float lit = 0.05F;  // A neighbour whose share is this close to 1 is outside the shadow.
  static constexpr float unevenness = 0.2F;
  static constexpr float darkness = 2.0F;    // Added to that share's numerator and denominator.
  static constexpr float tint_floor = 3.0F;  // In grey levels.
  static constexpr float tint_share = 0.09F;
  static constexpr float flatness = 1.5F;  // Width over mean height.
  static constexpr float lowness = 0.85F;  // Mean height over that of the whole blob.

  struct Patch {
    int left, right, area, blob_height;

    [[nodiscard]] bool lies_flat() const {
      const auto width = static_cast<float>(right - left);
      const float height = static_cast<float>(area) / width;
      return width > flatness * height && height < lowness * static_cast<float>(blob_height);
    }
  };

  static float dimming(const Grid& grid, const SceneStep& step, Index cell) {
    const float* background = &step.low_rank[cell];
    const float luma = (background[0] + background[grid.stride()] + background[2 * grid.stride()]) / 3;
    return (step.luma[cell] + darkness) / (std::max(luma, 0.0F) + darkness);
  }

  /// Whether the cell is too dark, bright, tinted or uneven to be a shadow.
  static bool solid(const Grid& grid, const SceneStep& step, Index cell) {
    const float share = dimming(grid, step, cell);
    if (share < darkest || share > lightest) return true;
    const auto tint = [&](Index colour) {
      const Index entry = colour * grid.stride() + cell;
      return step.residual[entry] + (1 - share) * step.low_rank[entry];
    };
    const float warm = 0.5F * (tint(2) - tint(0));
    const float green = 0.75F * tint(1);
    const float allowed = tint_floor + tint_share * step.luma[cell];
    if (warm * warm + green * green > allowed * allowed) return true;
    const float before = dimming(grid, step, std::max<Index>(cell - 1, 0));
    const float after = dimming(grid, step, std::min(cell + 1, grid.cells() - 1));
    const bool at_its_end = std::abs(std::max(before, after) - 1) < lit;
    return !at_its_end && std::abs(after - before) > unevenness;
  }

  void clear_column(const Grid& grid, Index cell) {
    for (Index i = cell - grid.width; i >= 0 && shaded_[i] != 0; i -= grid.width) shaded_[i] = 0;
    for (Index i = cell; i < grid.cells() && shaded_[i] != 0; i += grid.width) shaded_[i] = 0;
  }

  Flags shaded_;
  Regions blobs_;
  std::vector<cv::Range> extents_;  // Each blob's rows.
  Regions regions_;
  std::vector<Patch> patches_;
};

}  // namespace reprocs::video
