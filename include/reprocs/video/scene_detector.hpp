#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <reprocs/core/policies.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// Declares a change when the frames have stopped showing the modelled scene: once if they go blank, and once if they
/// show another.
class SceneDetector {
 public:
  using Scalar = float;
  using ModelType = SceneModel;
  using StepType = SceneStep;

  /// Frames to wait, in case something is only passing close to the lens.
  static constexpr FrameIndex patience = 30;

  /// Makes the next inspect() report a change that was found elsewhere, such as a lasting shift.
  void declare(FrameIndex began) {
    *this = {};
    declared_ = began;
  }

  std::optional<Change> inspect(const SceneModel& /*model*/, const SceneWindow& window) {
    if (declared_) return Change{*std::exchange(declared_, std::nullopt)};
    const auto& step = window.latest();
    const bool lost = step.status == Status::undetermined;
    blank_for_ = step.blank ? std::min(blank_for_, patience) + 1 : 0;
    strange_for_ = lost && !step.blank ? strange_for_ % patience + 1 : 0;
    if (blank_for_ != patience && strange_for_ != patience) return std::nullopt;
    return Change{step.frame - patience + 1};
  }

  static std::string kind() { return "scene"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("blank_for", blank_for_);
    archive("strange_for", strange_for_);
    archive("declared", declared_);
  }

 private:
  FrameIndex blank_for_ = 0;
  FrameIndex strange_for_ = 0;
  std::optional<FrameIndex> declared_;
};

}  // namespace reprocs::video
