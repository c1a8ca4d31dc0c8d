#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <opencv2/imgproc.hpp>

#include <reprocs/video/regions.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// Says how much of each cell on an object's rim is covered: its contrast, as a share of the strongest nearby.
class Outline {
 public:
  /// Sets the step's coverage. `contrast` is squared.
  void draw(const Grid& grid, const Flags& objects, const Plane& contrast, SceneStep& step) {
    step.coverage.setZero(grid.stride());
    cv::erode(grid.image(objects), grid.image(step.coverage), cv::Mat());
    regions_.find(grid, objects);
    for (const Run& run : regions_.runs()) {
      for (int x = run.left; x < run.right; ++x) {
        const Index cell = grid.cell(x, run.y);
        if (step.coverage[cell] != 0) continue;
        const float share = std::sqrt(contrast[cell] / strongest_near(grid, contrast, x, run.y));
        const float cover = std::min({share / outline_share, step.deviation[cell] / outline_deviation, 2.0F});
        step.coverage[cell] = static_cast<std::uint8_t>(127.5F * cover);
      }
    }
  }

 private:
  static constexpr float outline_share = 0.4F;
  static constexpr float outline_deviation = 3.2F;
  static constexpr int span = 5;

  static float strongest_near(const Grid& grid, const Plane& contrast, int x, int y) {
    const int left = std::clamp(x - span / 2, 0, grid.width - span);
    const int top = std::clamp(y - span / 2, 0, grid.height - span);
    const auto nearby = grid.array(contrast.data()).block<span, span>(left, top);
    Eigen::Array<float, span, 1> strongest = nearby.col(0);
    for (int row = 1; row < span; ++row) strongest = strongest.max(nearby.col(row));
    return strongest.maxCoeff() + 1e-6F;
  }

  Regions regions_;
};

}  // namespace reprocs::video
