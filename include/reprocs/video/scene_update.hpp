#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <reprocs/core/policies.hpp>
#include <reprocs/video/incremental_pca.hpp>
#include <reprocs/video/regions.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// The update policy for images. It learns a little from every cleaned frame, and starts afresh after a change.
class SceneUpdate {
 public:
  using Scalar = float;
  using ModelType = SceneModel;
  using StepType = SceneStep;

  struct Options {
    float hold = 1800;            ///< Frames after which whatever covers a cell becomes its background.
    std::optional<float> rate{};  ///< A frame's weight in the mean.
  };
  Options options;

  /// The cells whose mean was replaced by the last frame learned from.
  [[nodiscard]] const Flags& absorbed() const { return absorbed_; }

  /// A blank frame is no scene, so the model is kept for when the picture returns.
  void begin(SceneModel& model, const SceneWindow& window, const Change& /*change*/) {
    const auto& step = window.latest();
    if (!step.blank) model.start_from(step.cleaned + step.sparse);
  }

  Progress advance(SceneModel& model, const SceneWindow& window) {
    learn(model, window.latest());
    return Progress::done;
  }

  bool rest(SceneModel& model, const SceneWindow& window, News& /*news*/) {
    learn(model, window.latest());
    return true;
  }

  static std::string kind() { return "scene"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("hold", options.hold);
    archive("rate", options.rate);
  }

 private:
  // A frame's weight. All but blink_rate are higher at first, while there are few frames to average.
  static constexpr float mean_rate = 0.02F;
  static constexpr float noise_rate = 0.01F;
  static constexpr float blink_rate = 0.01F;
  static constexpr float activity_rate = 0.01F;
  static constexpr float basis_rate = 0.002F;

  /// Residuals are clipped to this deviation before they enter the covariance, or a missed object would widen it
  /// and be missed from then on.
  static constexpr float largest_deviation = 3.0F;

  static constexpr FrameIndex settling_frames = 30;

  void learn(SceneModel& model, const SceneStep& step) {
    if (step.status == Status::undetermined) return;
    const auto frames = static_cast<float>(++model.learned);
    // Memory traffic dominates a frame's cost, so the parts of the model are updated on different frames.
    const FrameIndex turn = model.learned % 4;
    const bool settled = model.learned > settling_frames;
    if (model.rank() > 0 && turn == 2) add_to_basis(model, step.cleaned, std::max(basis_rate, 4 / (frames + 4)));
    if (turn == 0) {
      find_luma(model.grid, step.low_rank, scratch_);
      model.find_slopes(scratch_);
    }
    if (!settled || turn % 2 == 1) {
      const auto weight = [settled](float rate) { return settled ? rate * (2 - rate) : rate; };
      learn_noise(model, step, weight(std::max(noise_rate, 1 / frames)));
      const float rate = weight(options.rate.value_or(std::max(mean_rate, 1 / frames)));
      model.mean.array() += rate * (step.cleaned - model.mean).array() + above_denormals;
    }
    model.activity += std::max(activity_rate, 1 / frames) * (step.activity + above_denormals - model.activity);
    learn_blinking(model, step);
    absorb(model, step);

    model.background = step.low_rank;
    model.luma = step.luma;
    model.trust = step.trust;
    model.verdicts = step.verdicts;
  }

  [[gnu::flatten]] static void learn_noise(SceneModel& model, const SceneStep& step, float rate) {
    const Index stride = model.grid.stride();
    for (Index i = 0; i < stride; i += pack_size) {
      const Colour error = Colour::at(&step.residual[i], stride);
      const Pack share =
          largest_deviation * largest_deviation / pack(&step.deviation[i]).max(largest_deviation).square();
      const Pack weight = rate * pack(&step.trust[i]);
      const auto blend = [&](Index plane, const Pack& first, const Pack& second) {
        auto entry = pack(&model.covariance[plane * stride + i]);
        entry += weight * (share * first * second + above_denormals - entry);
      };
      blend(0, error.luma, error.luma);
      blend(1, error.warm, error.warm);
      blend(2, error.green, error.green);
      blend(3, error.luma, error.warm);
      blend(4, error.luma, error.green);
      blend(5, error.warm, error.green);
    }
  }

  static void learn_blinking(SceneModel& model, const SceneStep& step) {
    model.blinking.array() = (1 - blink_rate) * model.blinking.array() + above_denormals;
    const auto count_objects_only_in = [&](const Flags& verdicts, const Flags& others) {
      const std::uint8_t* const first = verdicts.data();
      const std::uint8_t* const end = first + model.grid.cells();
      for (const std::uint8_t* cell = first; (cell = find_byte(cell, end, Verdict::object)) != end;) {
        for (; cell != end && *cell == Verdict::object; ++cell) {
          if (others[cell - first] != Verdict::object) model.blinking[cell - first] += blink_rate;
        }
      }
    };
    count_objects_only_in(step.verdicts, model.verdicts);
    count_objects_only_in(model.verdicts, step.verdicts);
  }

  /// Moves ghosts, and whatever has outstayed the hold, into the mean.
  void absorb(SceneModel& model, const SceneStep& step) {
    const Index stride = model.grid.stride();
    absorbed_.setZero(stride);
    const float hold = options.rate ? std::min(options.hold, 1 / *options.rate) : options.hold;
    model.held.array() = (model.held.array() + 1) * (1 - step.trust.array());
    for (const Index entry : step.missing) {
      if (entry < stride) model.held[entry] = 0;
    }
    for (const Index cell : step.support) {
      if (cell >= stride) break;
      if (model.held[cell] < hold && step.verdicts[cell] != Verdict::ghost) continue;
      absorbed_[cell] = flagged;
      for (Index entry = cell; entry < 3 * stride; entry += stride) model.mean[entry] += step.sparse[entry];
    }
  }

  Plane scratch_;
  Flags absorbed_;
};

}  // namespace reprocs::video
