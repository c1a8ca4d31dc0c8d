#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// The value below which this share of the values lies, or 0 if there are none. It reorders them.
inline float quantile(std::vector<float>& values, float share) {
  if (values.empty()) return 0;
  const auto place = values.begin() + static_cast<Index>(share * static_cast<float>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// The quantile that stands for a frame's background. Unlike the median, it holds while objects cover half the view.
inline constexpr float lower_third = 1.0F / 3;

/// A sample of packs for whole-frame statistics, each tested for whether its gradients agree with the model's.
/// Light changes the strength of an edge but not its direction, whereas an object hides it.
class Survey {
 public:
  struct Sample {
    Index cell = 0;         ///< The first of a pack.
    bool familiar = false;  ///< It has the model's edges.
    bool foreign = false;   ///< The model has edges here, and the frame does not have them.
  };

  /// `seen` is 0 at the frame's gaps, and 1 elsewhere.
  [[gnu::flatten]] void take(const SceneModel& model, const float* frame, const Plane& seen) {
    const Grid& grid = model.grid;
    const Index stride = grid.stride();
    samples_.clear();
    textured_ = familiar_ = foreign_ = 0;
    grid.sample(wanted_packs, [&](Index cell) {
      const auto slope = [&](Index step) -> Pack {
        return (Colour::at(frame + cell + step, stride).luma - Colour::at(frame + cell - step, stride).luma) *
               (0.5F * pack(&seen[cell + step]) * pack(&seen[cell - step]));
      };
      const Pack across = slope(1);
      const Pack down = slope(grid.width);
      const Pack known_across = pack(&model.slopes[cell]) * pack(&seen[cell]);
      const Pack known_down = pack(&model.slopes[stride + cell]) * pack(&seen[cell]);
      const float found = (across.square() + down.square()).sum();
      const float known = (known_across.square() + known_down.square()).sum();
      const float cosine = (across * known_across + down * known_down).sum() / std::sqrt(found * known + 1);
      const bool textured = known > least_texture * model.noise_from(cell).sum();
      samples_.push_back({cell, textured && cosine > familiar_cosine, textured && cosine < foreign_cosine});
      textured_ += textured ? 1.0F : 0.0F;
      familiar_ += samples_.back().familiar ? 1.0F : 0.0F;
      foreign_ += samples_.back().foreign ? 1.0F : 0.0F;
    });
  }

  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

  /// The model has enough texture for that test to mean something.
  [[nodiscard]] bool conclusive() const { return textured_ >= least_textured; }
  /// So much of the texture is hidden that the frame's typical cell may lie on an object.
  [[nodiscard]] bool crowded() const { return conclusive() && foreign_ > crowded_share * textured_; }
  /// It is crowded, but enough samples are familiar for the background's statistics to come from them alone.
  [[nodiscard]] bool glimpsed() const {
    return crowded() && familiar_ >= std::max(least_familiar, chance_share * textured_);
  }

 private:
  static constexpr Index wanted_packs = 96;
  static constexpr float least_texture = 0.5F;  // Squared gradient over noise variance. Noise alone gives no more.
  static constexpr float familiar_cosine = 0.7F;
  static constexpr float foreign_cosine = 0.4F;
  static constexpr float least_textured = 10.0F;  // Samples.
  static constexpr float least_familiar = 4.0F;
  static constexpr float crowded_share = 0.3F;
  static constexpr float chance_share = 0.08F;  // Of samples, that another scene may match by accident.

  std::vector<Sample> samples_;
  float textured_ = 0;
  float familiar_ = 0;
  float foreign_ = 0;
};

}  // namespace reprocs::video
