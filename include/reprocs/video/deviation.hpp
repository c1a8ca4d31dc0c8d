#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/video/light_field.hpp>

namespace reprocs::video {

/// Each cell's Mahalanobis distance from the background, with its learned covariance widened for light and motion.
///
/// The widening grows with the scene's activity. Moving objects bring soft shadows, reflections and ripples, which
/// come too seldom at any one cell for its covariance to learn them.
class Deviation {
 public:
  /// Fills the step as if it had no support: its residual is the whole of frame - background.
  void measure(const SceneModel& model, const BackgroundFit& fit, const Survey& survey, const float* frame,
               const Plane& seen, float sensitivity, SceneStep& step) {
    for (Plane* plane : {&step.luma, &step.deviation, &step.contrast}) plane->resize(model.grid.stride());
    shading_ = std::min(shading_per_activity * model.bustle(), most_shading);
    light_.estimate(model, fit, frame, seen, survey.crowded());
    const float energy = compare(model, fit, frame, seen, step);
    step.score = std::sqrt(energy / std::max(1.0F, seen.sum()));
    step.activity = activity_of(model, survey, step);

    // When the model is off everywhere, the thresholds widen and the mask does not flood.
    const float typical = find_typical(model, survey, seen, step.deviation);
    const float inflation = std::max(1.0F, typical / usual_deviation);
    step.noise = inflation;
    const float wanted = sensitivity * (1 + calm_bonus * model.calm()) / inflation;
    const float scale = wanted * typical > most_typical ? most_typical / typical : wanted;
    typical_ = typical * scale;
    step.deviation.array() = (step.deviation.array() * scale / (1 + model.blinking.array())).min(cap);
    smooth(model.grid, step.deviation, smoothed_, scratch_);
  }

  [[nodiscard]] const Plane& smoothed() const { return smoothed_; }
  [[nodiscard]] float typical() const { return typical_; }  ///< The 1/3 quantile of the background's deviations.

 private:
  // Standard deviations whose squares are added to the learned covariance.
  static constexpr float chroma_floor = 1.5F;    // In grey levels.
  static constexpr float most_shading = 0.055F;  // Of the background's colour.
  static constexpr float tinting = 0.18F;        // Chroma's, as a share of the luma's shading.
  static constexpr float misalignment = 0.1F;    // In cells.
  static constexpr float sudden_light = 0.1F;    // Of the background's change since the last frame.
  static constexpr float unusual_light = 0.05F;  // Of its distance from the mean.

  static constexpr float shading_per_activity = 2.0F;
  static constexpr float calm_bonus = 0.3F;  // The sensitivity's relative rise in a calm scene, with no heavy tails.

  static constexpr float usual_deviation = 0.95F;  // typical(), before scaling, when the model fits.
  static constexpr float most_typical = 1.4F;      // Caps typical(), so that no sensitivity makes objects of noise.
  static constexpr float least_trusted = 0.25F;    // The least share of trusted cells for typical() to use only them.
  static constexpr float cap = 7.0F;               // So that one wild cell cannot dominate its neighbours' 3x3 means.

  /// The Mahalanobis distance of each cell's colour. Returns the sum of their squares.
  [[gnu::flatten]] float compare(const SceneModel& model, const BackgroundFit& fit, const float* frame,
                                 const Plane& seen, SceneStep& step) const {
    const Index stride = model.grid.stride();
    const float darkest = model.darkest();
    const float brightest = model.brightest();
    Pack energy = Pack::Zero();
    for (Index i = 0; i < stride; i += pack_size) {
      Pack contrast = Pack::Zero();
      for (Index colour = 0; colour < 3; ++colour) {
        const Index entry = colour * stride + i;
        const Pack value = pack(frame + entry);
        // The camera clips at black and white, so the background does too, unless the frame itself goes further.
        const Pack background =
            light_.apply(fit.background_at(model, i, colour), entry).max(value.min(darkest)).min(value.max(brightest));
        const Pack residual = (value - background) * pack(&seen[i]);
        pack(&step.low_rank[entry]) = background;
        pack(&step.residual[entry]) = residual;
        pack(&step.cleaned[entry]) = background + residual;
        contrast += residual.square();
      }
      const Colour error = Colour::at(&step.residual[i], stride);
      const Colour expected = Colour::at(&step.low_rank[i], stride);
      const Pack squared = squared_distance(model, i, error, expected);
      energy += squared;
      pack(&step.deviation[i]) = squared.sqrt();
      pack(&step.luma[i]) = expected.luma + error.luma;
      pack(&step.contrast[i]) = contrast * (1.0F / 3);
    }
    return energy.sum();
  }

  [[nodiscard]] Pack squared_distance(const SceneModel& model, Index i, const Colour& error,
                                      const Colour& expected) const {
    const Index stride = model.grid.stride();
    const auto learned = [&](Index plane) { return pack(&model.covariance[plane * stride + i]); };
    const Pack slope = pack(&model.slopes[i]).square() + pack(&model.slopes[stride + i]).square();
    const auto change_from = [&](const Plane& colours) -> Pack {
      return (expected.luma - Colour::at(&colours[i], stride).luma).abs().min(expected.luma.abs());
    };
    const Pack sudden = sudden_light * change_from(model.background);
    const Pack unusual = unusual_light * change_from(model.mean);
    const Colour shade{shading_ * expected.luma, shading_ * expected.warm, shading_ * expected.green};
    const Pack luma_slack = misalignment * misalignment * slope + sudden.square() + unusual.square();
    const Pack chroma_slack = chroma_floor * chroma_floor + (tinting * shade.luma).square();

    const Pack ll = model.noise_from(i) + shade.luma.square() + luma_slack;
    const Pack ww = learned(1) + shade.warm.square() + chroma_slack;
    const Pack gg = learned(2) + shade.green.square() + chroma_slack;
    const Pack lw = learned(3) + shade.luma * shade.warm;
    const Pack lg = learned(4) + shade.luma * shade.green;
    const Pack wg = learned(5) + shade.warm * shade.green;

    // eᵀC⁻¹e by LDLᵀ, in the order luma, warm, green.
    const Pack per_ll = ll.inverse();
    const Pack warm = error.warm - lw * per_ll * error.luma;
    const Pack per_ww = (ww - lw * per_ll * lw).max(chroma_slack).inverse();
    const Pack coupling = wg - lw * per_ll * lg;
    const Pack green = error.green - lg * per_ll * error.luma - coupling * per_ww * warm;
    const Pack green_variance = (gg - lg * per_ll * lg - coupling * per_ww * coupling).max(chroma_slack);
    return error.luma.square() * per_ll + warm.square() * per_ww + green.square() / green_variance;
  }

  [[gnu::flatten]] static float activity_of(const SceneModel& model, const Survey& survey, const SceneStep& step) {
    Pack moved = Pack::Zero();
    Pack level = Pack::Zero();
    for (const Survey::Sample& sample : survey.samples()) {
      moved += pack(&step.contrast[sample.cell]);
      level +=
          (Colour::at(&step.low_rank[sample.cell], model.grid.stride()).luma.abs() + SceneModel::dim_level).square();
    }
    return std::sqrt(moved.sum() / level.sum());
  }

  /// The 1/3 quantile of the deviation, over the cells likeliest to be background. 0 if objects cover them all.
  float find_typical(const SceneModel& model, const Survey& survey, const Plane& seen, const Plane& deviation) {
    const auto collect = [&](Index spacing, const auto& wanted) {
      values_.clear();
      for (const Survey::Sample& sample : survey.samples()) {
        for (Index cell = sample.cell; cell < sample.cell + pack_size; cell += spacing) {
          if (seen[cell] > 0 && wanted(sample, cell)) values_.push_back(deviation[cell]);
        }
      }
      return quantile(values_, lower_third);
    };
    if (survey.glimpsed()) return collect(2, [](const Survey::Sample& sample, Index) { return sample.familiar; });
    constexpr Index spacing = 4;
    const float trusted = collect(spacing, [&](const Survey::Sample&, Index cell) { return model.trust[cell] > 0; });
    const Index sampled = detail::count(survey.samples()) * pack_size / spacing;
    if (static_cast<float>(values_.size()) >= least_trusted * static_cast<float>(sampled)) return trusted;
    // Few cells are trusted. If the texture still shows, the mask has flooded, and only wider thresholds can end that.
    return survey.crowded() ? 0 : collect(spacing, [](const Survey::Sample&, Index) { return true; });
  }

  LightField light_;
  float shading_ = 0;
  float typical_ = 0;
  Plane smoothed_;
  Plane scratch_;
  std::vector<float> values_;
};

}  // namespace reprocs::video
