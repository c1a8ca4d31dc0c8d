#pragma once

#include <algorithm>

#include <reprocs/video/survey.hpp>

namespace reprocs::video {

/// Whether the frame is of one brightness, as from a covered lens or a lost signal.
inline bool is_blank(const Plane& seen, const Plane& luma) {
  constexpr float most_variance = 4.0F;
  const float count = std::max(1.0F, seen.sum());
  const float mean = seen.dot(luma) / count;
  return (seen.array() * (luma.array() - mean).square()).sum() < most_variance * count;
}

/// Whether a picture has come up where the model knows only black.
inline bool ends_blackness(const SceneModel& model, const Plane& seen, const Plane& luma) {
  constexpr float black = 20.0F;  // In grey levels.
  constexpr float rise = 10.0F;
  constexpr float risen_share = 0.6F;
  if (seen.dot(model.luma) > black * seen.sum() || !is_blank(seen, model.luma)) return false;
  return static_cast<float>(((luma - model.luma).array() * seen.array() > rise).count()) > risen_share * seen.sum();
}

/// Sets the step's status: undetermined unless the frame is a view of the modelled scene.
inline void recognize(const SceneModel& model, const Survey& survey, const Plane& seen, SceneStep& step) {
  constexpr float poor_fit = 1.3F;  // Limits on step.noise, which is 1 when the model fits.
  constexpr float no_fit = 3.0F;
  constexpr float most_support = 0.4F;  // Of the frame.
  const bool texture_gone = survey.crowded() && !survey.glimpsed();
  // Lost texture is not enough: surf loses it too, but stays within its learned noise.
  const bool troubled = step.noise > poor_fit ||
                        detail::real(detail::count(step.support)) > most_support * detail::real(model.channels());
  step.blank = texture_gone && is_blank(seen, step.luma);
  const bool strange =
      survey.conclusive() ? texture_gone && troubled : step.noise > no_fit || ends_blackness(model, seen, step.luma);
  step.status = step.blank || strange ? Status::undetermined : Status::ok;
}

}  // namespace reprocs::video
