#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/window.hpp>
#include <reprocs/video/grid.hpp>
#include <reprocs/video/options.hpp>

namespace reprocs::video {

/// What a cell was taken for.
struct Verdict {
  static constexpr std::uint8_t background = 0;
  static constexpr std::uint8_t light = 1;   ///< A change of light: it deviates, but is no object or ghost.
  static constexpr std::uint8_t shadow = 2;  ///< A dimmed patch, wide and low.
  static constexpr std::uint8_t ghost = 3;   ///< The model holds something that has left.
  static constexpr std::uint8_t object = 4;
};

/// A background is mean + basis * coefficients, in grey levels, plus five directions that need no learning: gain,
/// offset, and the three `slopes`.
struct SceneModel : Model<float> {
  /// The least noise of a cell's luma, in grey levels.
  static constexpr float luma_floor = 1.0F;
  /// The luma variance that a cell is presumed to have until it is measured.
  static constexpr float first_variance = 12.0F;
  /// The activity that a scene is presumed to have until it is measured: that of a busy one.
  static constexpr float first_activity = 0.07F;
  /// A scene is calm up to this activity, which noise and a few faint objects give, and busy from `calm_range` more.
  static constexpr float calm_activity = 0.015F;
  static constexpr float calm_range = 0.008F;
  /// Added to a grey level in a denominator, since near black any change is a large share.
  static constexpr float dim_level = 10.0F;

  Grid grid;
  Plane covariance;  ///< Of each cell's residual Colour (luma, warm, green). Six planes: ll, ww, gg, lw, lg, wg.
  Plane slopes;      ///< The luma's derivatives by a shift in x, a shift in y, and a rotation. Three planes.
  Plane blinking;    ///< How often the cell enters or leaves an object.
  Plane held;        ///< For how many frames in a row it has been in the support.
  FrameIndex learned = 0;
  /// The running mean of RMS(frame - background) / RMS(background), objects included.
  float activity = first_activity;
  bool clips = true;  ///< The camera's values end at the grey levels 0 and 255.

  // Of the last frame learned from.
  Plane background;
  Plane luma;
  Plane trust;
  Flags verdicts;

  SceneModel() = default;

  SceneModel(const Grid& shape, Index directions, const Plane& frame) : grid(shape) {
    basis.resize(3 * grid.stride(), directions);
    start_from(frame);
  }

  /// Forgets everything, and takes this frame for the background.
  void start_from(const Plane& frame) {
    const Index stride = grid.stride();
    mean = background = frame;
    find_luma(grid, frame, luma);
    covariance.setZero(6 * stride);
    covariance.head(stride).setConstant(first_variance);
    covariance.segment(stride, 2 * stride).setConstant(first_variance / 8);
    blinking.setZero(stride);
    held.setZero(stride);
    trust.setOnes(stride);
    verdicts.setZero(stride);
    learned = 1;
    activity = first_activity;
    find_slopes(luma);
    start_basis();
  }

  void find_slopes(const Plane& brightness) {
    const Index stride = grid.stride();
    const Index inner = grid.width - 2;
    const auto height = static_cast<float>(grid.height);
    const auto source = grid.array(brightness.data());
    slopes.setZero(3 * stride);
    auto across = grid.array(&slopes[0]);
    auto down = grid.array(&slopes[stride]);
    auto turn = grid.array(&slopes[2 * stride]);
    const float reach = 0.5F * static_cast<float>(grid.width) / height;
    const Eigen::ArrayXf from_centre = Eigen::ArrayXf::LinSpaced(grid.width, -reach, reach);
    for (int y = 0; y < grid.height; ++y) {
      across.col(y).segment(1, inner) = 0.5F * (source.col(y).tail(inner) - source.col(y).head(inner));
      down.col(y) = 0.5F * (source.col(std::min(y + 1, grid.height - 1)) - source.col(std::max(y - 1, 0)));
      turn.col(y) = across.col(y) * (static_cast<float>(y) / height - 0.5F) - down.col(y) * from_centre;
    }
  }

  [[nodiscard]] float bustle() const { return std::max(0.0F, activity - calm_activity); }
  [[nodiscard]] float calm() const { return std::max(0.0F, 1 - bustle() / calm_range); }  ///< From 0 to 1.

  [[nodiscard]] float darkest() const { return clips ? 0 : std::numeric_limits<float>::lowest(); }
  [[nodiscard]] float brightest() const { return clips ? 255 : std::numeric_limits<float>::max(); }

  /// The variance of the luma's noise, in one cell or in the pack that starts there.
  [[nodiscard]] float noise_in(Index cell) const { return covariance[cell] + luma_floor * luma_floor; }
  [[nodiscard]] Pack noise_from(Index cell) const { return pack(&covariance[cell]) + luma_floor * luma_floor; }

  template <class Archive>
  void serialize(Archive& archive) {
    Model<float>::serialize(archive);
    archive("grid", grid);
    archive("covariance", covariance);
    archive("slopes", slopes);
    archive("blinking", blinking);
    archive("held", held);
    archive("learned", learned);
    archive("activity", activity);
    archive("clips", clips);
    archive("background", background);
    archive("luma", luma);
    archive("trust", trust);
    archive("verdicts", verdicts);
    const Index stride = grid.stride();
    archive.expect(channels() == 3 * stride && rank() <= VideoOptions::max_rank && measured(), "the scene's basis");
    archive.expect(mean.size() == 3 * stride && background.size() == 3 * stride && slopes.size() == 3 * stride &&
                       covariance.size() == 6 * stride && blinking.size() == stride && held.size() == stride &&
                       luma.size() == stride && trust.size() == stride && verdicts.size() == stride,
                   "the scene's planes");
    archive.expect(learned > 0 && learned < FrameIndex{1} << 62U, "the scene's age");
  }

 private:
  /// Until directions are learned, the lowest DCT modes stand in for them, as smooth changes of light.
  void start_basis() {
    const auto wave = [](int length, Index halves) -> Plane {
      const float step = std::numbers::pi_v<float> * static_cast<float>(halves) / static_cast<float>(length);
      return (Eigen::ArrayXf::LinSpaced(length, 0.5F, static_cast<float>(length) - 0.5F) * step).cos();
    };
    basis.setZero();
    variances.setOnes(rank());
    for (Index k = 0; k < rank(); ++k) {
      const Plane across = wave(grid.width, (k + 1) % 4).normalized() * std::numbers::inv_sqrt3_v<float>;
      const Plane down = wave(grid.height, (k + 1) / 4).normalized();
      for (Index colour = 0; colour < 3; ++colour) {
        auto field = grid.array(&basis(colour * grid.stride(), k));
        for (int y = 0; y < grid.height; ++y) field.col(y) = across.array() * down[y];
      }
    }
  }
};

/// The support holds objects, shadows and ghosts, with a margin of one cell.
struct SceneStep : Step<float> {
  Plane luma;       ///< The frame's.
  Plane deviation;  ///< How far each cell is from the background, in standard deviations.
  Plane trust;      ///< 1 where the cell may be learned from, 0 on the support and at gaps.
  Flags verdicts;
  Plane contrast;      ///< The mean over the colours of (frame - background)².
  float activity = 0;  ///< As SceneModel::activity, for this frame alone.
  bool blank = false;  ///< The frame is undetermined because it shows nothing at all.

  /// Lets the index lists grow on demand: at full size they would take a quarter of all the memory.
  void reserve(Index channels, Index rank) {
    if (low_rank.size() == channels && coefficients.size() == rank) return;
    Step<float>::reserve(channels, rank);
    for (IndexList* list : {&support, &kept, &absorbed, &missing}) list->shrink_to_fit();
  }
};

using SceneWindow = StepWindow<float, SceneStep>;

}  // namespace reprocs::video
