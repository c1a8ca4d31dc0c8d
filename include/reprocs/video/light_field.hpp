#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <opencv2/imgproc.hpp>

#include <reprocs/video/background_fit.hpp>

namespace reprocs::video {

/// A smooth gain for each colour, for light that the basis has not learned yet. It is interpolated under the objects,
/// so the background that they uncover later is lit like the rest.
class LightField {
 public:
  /// Does nothing while the fit is close to the mean, or in a `crowded` view, where the gains would fit the objects.
  void estimate(const SceneModel& model, const BackgroundFit& fit, const float* frame, const Plane& seen,
                bool crowded) {
    active_ = !crowded && is_unsettled(model, fit, seen);
    if (!active_) return;
    const Grid& grid = model.grid;
    const double side = std::max(least_side, std::sqrt(detail::real(grid.cells()) / wanted_tiles));
    across_ = cvRound(grid.width / side);
    down_ = cvRound(grid.height / side);
    sum_tiles(model, fit, frame, seen);
    spread(grid);
  }

  [[nodiscard]] Pack apply(const Pack& background, Index entry) const {
    return active_ ? Pack(background * pack(&gains_[entry])) : background;
  }

 private:
  static constexpr Index sampled_packs = 32;
  static constexpr float wanted_tiles = 300.0F;
  static constexpr double least_side = 5;       // Of a tile, in cells.
  static constexpr float least_change = 0.04F;  // Of the green, from the mean to the fit.
  static constexpr float usual_gain = 0.3F;     // A relative error that halves a cell's weight: it may be an object.
  static constexpr float least_trust = 0.25F;   // The least mean weight of a tile's cells.
  static constexpr float darkness = 2.0F;       // The grey level below which a ratio means little.
  static constexpr float most_gain = 8.0F;
  static constexpr int filling_rounds = 4;  // How many tiles the gains reach under an object.

  /// Weighted sums of blue, green and red, and then the sum of the weights.
  struct Tile {
    Eigen::Array4f found = Eigen::Array4f::Zero();
    Eigen::Array4f expected = Eigen::Array4f::Zero();
    float cells = 0;

    /// The gains and a 1, or zeros if too little of the tile is in view.
    [[nodiscard]] cv::Vec4f gains() const {
      if (found[3] <= least_trust * cells) return {};
      const float dim = darkness * found[3];
      const Eigen::Array4f ratio =
          (1 + (found - expected) * expected / (expected.square() + dim * dim)).max(0.0F).min(most_gain);
      return {ratio[0], ratio[1], ratio[2], 1};
    }
  };

  [[gnu::flatten]] static bool is_unsettled(const SceneModel& model, const BackgroundFit& fit, const Plane& seen) {
    Pack change = Pack::Zero();
    Pack level = change;
    model.grid.sample(sampled_packs, [&](Index cell) {
      const auto green = pack(&model.mean[model.grid.stride() + cell]);
      change += pack(&seen[cell]) * (fit.background_at(model, cell, 1) - green).abs();
      level += pack(&seen[cell]) * (green.abs() + SceneModel::dim_level);
    });
    return change.sum() > least_change * level.sum();
  }

  /// Sums every other cell of every third row.
  [[gnu::flatten]] void sum_tiles(const SceneModel& model, const BackgroundFit& fit, const float* frame,
                                  const Plane& seen) {
    const Grid& grid = model.grid;
    const Index stride = grid.stride();
    tiles_.assign(static_cast<std::size_t>(Index{across_} * down_), {});
    row_.resize(grid.width, 4);
    for (int y = 1; y < grid.height; y += 3) {
      const Index first = grid.cell(0, y);
      for (Index x = 0; x < grid.width; x += pack_size) {
        const Index left = std::min(x, grid.width - pack_size);
        const Index cell = first + left;
        Pack error = Pack::Zero();
        Pack allowed = 3 * fit.misfit() * model.noise_from(cell);
        for (Index colour = 0; colour < 3; ++colour) {
          const auto found = pack(frame + colour * stride + cell);
          const Pack expected = fit.background_at(model, cell, colour);
          pack(&row_(left, colour)) = expected;
          error += (found - expected).square();
          allowed += (usual_gain * expected).square();
        }
        pack(&row_(left, 3)) = pack(&seen[cell]) * pack(&model.trust[cell]) / (1 + (error / allowed).square());
      }
      Tile* tile = &detail::at(tiles_, y * down_ / grid.height * across_);
      for (int column = 1, x = y % 2; column <= across_; ++column, ++tile) {
        for (const int end = column * grid.width / across_; x < end; x += 2) {
          const float* found = frame + first + x;
          tile->found += row_(x, 3) * Eigen::Array4f(found[0], found[stride], found[2 * stride], 1);
          tile->expected += row_(x, 3) * Eigen::Array4f(row_(x, 0), row_(x, 1), row_(x, 2), 1);
          tile->cells += 1;
        }
      }
    }
  }

  /// Fills the covered tiles from their neighbours, takes a 3x3 median, and interpolates to the grid.
  void spread(const Grid& grid) {
    cv::Mat4f coarse(down_, across_);
    std::transform(tiles_.begin(), tiles_.end(), coarse.begin(), [](const Tile& tile) { return tile.gains(); });
    cv::Mat4f nearby;
    for (int round = 0; round < filling_rounds; ++round) {
      cv::blur(coarse, nearby, {3, 3});
      std::transform(coarse.begin(), coarse.end(), nearby.begin(), coarse.begin(),
                     [round](const cv::Vec4f& own, const cv::Vec4f& others) {
                       if (own[3] > 0) return own;
                       const bool has_neighbour = cvRound(9 * others[3]) > 0;
                       return has_neighbour ? others / others[3] : cv::Vec4f::all(round == filling_rounds - 1 ? 1 : 0);
                     });
    }
    cv::medianBlur(coarse, nearby, 3);
    if (gains_.size() != 3 * grid.stride()) gains_.setOnes(3 * grid.stride());
    cv::Mat plane;
    for (int colour = 0; colour < 3; ++colour) {
      cv::extractChannel(nearby, plane, colour);
      cv::resize(plane, grid.image(gains_, colour), grid.size());
    }
  }

  bool active_ = false;
  int across_ = 0;
  int down_ = 0;
  std::vector<Tile> tiles_;
  Matrix<float> row_;  // The fit's three colours, and the weight.
  Plane gains_;
};

}  // namespace reprocs::video
