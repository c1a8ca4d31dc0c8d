#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/video/light_field.hpp>

namespace reprocs::video {

/// Measures how far each cell is from the background, against all that could move it without an object being there.
class Deviation {
 public:
  /// Fills the step as if it had no support: its residual is the whole of frame - background.
  void measure(const SceneModel& model, const BackgroundFit& fit, const float* frame, const Plane& seen,
               float sensitivity, SceneStep& step) {
    const Index stride = model.grid.stride();
    for (Plane* plane : {&step.luma, &step.deviation, &contrast_}) plane->resize(stride);
    light_.estimate(model, fit, frame, seen);
    const float energy = compare(model, fit, frame, seen, step);
    step.score = std::sqrt(energy / std::max(1.0F, seen.sum()));
    const float inflation = find_inflation(model, seen, step.deviation);
    step.noise = inflation;
    step.deviation.array() =
        (step.deviation.array() * (sensitivity / inflation) / (1 + blink_penalty * model.blinking.array())).min(cap);
    smooth(model.grid, step.deviation, smoothed_, scratch_);
  }

  [[nodiscard]] const Plane& smoothed() const { return smoothed_; }
  [[nodiscard]] const Plane& contrast() const { return contrast_; }  ///< Squared, in grey levels.

 private:
  // Standard deviations that are added to the learned ones.
  static constexpr float chroma_floor = 1.5F;    // In grey levels.
  static constexpr float shading = 0.055F;       // Of the background's colour.
  static constexpr float tinting = 0.01F;        // Of its luma, in chroma.
  static constexpr float misalignment = 0.1F;    // In cells.
  static constexpr float sudden_light = 0.1F;    // Of the background's change since the last frame.
  static constexpr float unusual_light = 0.05F;  // Of its distance from the mean.

  static constexpr float usual_deviation = 0.95F;
  static constexpr float blink_penalty = 1.0F;
  static constexpr float cap = 7.0F;  // So that one wild cell cannot carry its neighbours.

  /// The Mahalanobis distance of each cell's colour. Returns the sum of their squares.
  [[gnu::flatten]] float compare(const SceneModel& model, const BackgroundFit& fit, const float* frame,
                                 const Plane& seen, SceneStep& step) {
    const Index stride = model.grid.stride();
    Pack energy = Pack::Zero();
    for (Index i = 0; i < stride; i += pack_size) {
      for (Index colour = 0; colour < 3; ++colour) {
        const Index entry = colour * stride + i;
        const Pack value = pack(frame + entry);
        // The camera clips at black and white, so the background does too, unless the frame itself goes further.
        const Pack background =
            light_.apply(fit.background_at(model, i, colour), entry).max(value.min(0.0F)).min(value.max(255.0F));
        const Pack residual = (value - background) * pack(&seen[i]);
        pack(&step.low_rank[entry]) = background;
        pack(&step.residual[entry]) = residual;
        pack(&step.cleaned[entry]) = background + residual;
      }
      const Colour error = Colour::at(&step.residual[i], stride);
      const Colour expected = Colour::at(&step.low_rank[i], stride);
      const Pack squared = squared_distance(model, i, error, expected);
      energy += squared;
      pack(&step.deviation[i]) = squared.sqrt();
      pack(&step.luma[i]) = expected.luma + error.luma;
      pack(&contrast_[i]) = error.luma.square() + 2 * (error.warm.square() + error.green.square());
    }
    return energy.sum();
  }

  static Pack squared_distance(const SceneModel& model, Index i, const Colour& error, const Colour& expected) {
    const Index stride = model.grid.stride();
    const auto learned = [&](Index plane) { return pack(&model.covariance[plane * stride + i]); };
    const Pack slope = pack(&model.slopes[i]).square() + pack(&model.slopes[stride + i]).square();
    const auto change_from = [&](const Plane& colours) -> Pack {
      return (expected.luma - Colour::at(&colours[i], stride).luma).abs().min(expected.luma.abs());
    };
    const Pack sudden = sudden_light * change_from(model.background);
    const Pack unusual = unusual_light * change_from(model.mean);
    const Pack luma_doubt = misalignment * misalignment * slope + sudden.square() + unusual.square();
    const Pack chroma_doubt = chroma_floor * chroma_floor + 0.1F * luma_doubt + (tinting * expected.luma).square();
    const Colour shade{shading * expected.luma, shading * expected.warm, shading * expected.green};

    const Pack ll = model.noise_from(i) + shade.luma.square() + luma_doubt;
    const Pack ww = learned(1) + shade.warm.square() + chroma_doubt;
    const Pack gg = learned(2) + shade.green.square() + chroma_doubt;
    const Pack lw = learned(3) + shade.luma * shade.warm;
    const Pack lg = learned(4) + shade.luma * shade.green;
    const Pack wg = learned(5) + shade.warm * shade.green;

    // Elimination: luma, then what it leaves of the warm part, then what both leave of the green.
    const Pack per_ll = ll.inverse();
    const Pack warm = error.warm - lw * per_ll * error.luma;
    const Pack per_ww = (ww - lw * per_ll * lw).max(chroma_doubt).inverse();
    const Pack coupling = wg - lw * per_ll * lg;
    const Pack green = error.green - lg * per_ll * error.luma - coupling * per_ww * warm;
    const Pack green_variance = (gg - lg * per_ll * lg - coupling * per_ww * coupling).max(chroma_doubt);
    return error.luma.square() * per_ll + warm.square() * per_ww + green.square() / green_variance;
  }

  /// The frame's own scale. When the model is off everywhere, the thresholds widen and the mask does not flood.
  float find_inflation(const SceneModel& model, const Plane& seen, const Plane& deviation) {
    const Index gap = model.grid.cells() / 300 | 1;
    const auto collect = [&](const Plane& usable) {
      typical_.clear();
      for (Index i = 0; i < model.grid.cells(); i += gap) {
        if (usable[i] * seen[i] > 0) typical_.push_back(deviation[i]);
      }
    };
    collect(model.trust);
    if (4 * gap * detail::count(typical_) < model.grid.cells()) collect(seen);  // Or a flood would sustain itself.
    if (typical_.size() < 20) return 1;
    return std::max(1.0F, lower_third(typical_) / usual_deviation);
  }

  LightField light_;
  Plane contrast_;
  Plane smoothed_;
  Plane scratch_;
  std::vector<float> typical_;
};

}  // namespace reprocs::video
