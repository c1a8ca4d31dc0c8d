#pragma once

#include <algorithm>

#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// How a frame's edges compare with the model's, on a sample of cells.
struct EdgeSurvey {
  float known = 0;      ///< The share of cells with an edge in the model.
  float shared = 0;     ///< The share with an edge in both.
  float agreement = 0;  ///< The mean cosine between those. Light changes an edge's strength, but not its direction.
};

[[gnu::flatten]] inline EdgeSurvey survey_edges(const SceneModel& model, const Plane& seen, const Plane& luma) {
  const Grid& grid = model.grid;
  Pack cells = Pack::Zero();
  Pack known = cells;
  Pack shared = cells;
  Pack votes = cells;
  Pack agreement = cells;
  grid.sample(128, [&](Index cell) {
    const auto is_edge = [&](const Pack& strength) -> Pack {
      return pack(&seen[cell]) * (strength / model.noise_from(cell) - 1).max(0.0F).min(1.0F);
    };
    const Pack across = 0.5F * (pack(&luma[cell + 1]) - pack(&luma[cell - 1]));
    const Pack down = 0.5F * (pack(&luma[cell + grid.width]) - pack(&luma[cell - grid.width]));
    const Pack known_across = pack(&model.slopes[cell]);
    const Pack known_down = pack(&model.slopes[grid.stride() + cell]);
    const Pack strength = across.square() + down.square();
    const Pack known_strength = known_across.square() + known_down.square();
    const Pack in_both = is_edge(known_strength.min(strength));
    cells += pack(&seen[cell]);
    known += is_edge(known_strength);
    shared += in_both;
    const Pack vote = in_both / (model.noise_from(cell) + 25);  // Leaves and water have little say.
    votes += vote;
    agreement += vote * (across * known_across + down * known_down) / (strength * known_strength + 1).sqrt();
  });
  const float count = std::max(1.0F, cells.sum());
  return {known.sum() / count, shared.sum() / count, agreement.sum() / (votes.sum() + 1e-9F)};
}

/// Whether the frame is of one brightness, as from a covered lens or a lost signal.
inline bool is_blank(const Plane& seen, const Plane& luma) {
  constexpr float most_variance = 4.0F;
  const float count = std::max(1.0F, seen.sum());
  const float mean = seen.dot(luma) / count;
  return (seen.array() * (luma.array() - mean).square()).sum() < most_variance * count;
}

/// Whether a picture has come up where the model knows only black.
inline bool ends_blackness(const SceneModel& model, const Plane& seen, const Plane& luma) {
  constexpr float black = 20.0F;
  constexpr float rise = 10.0F;
  if (seen.dot(model.luma) > black * seen.sum() || !is_blank(seen, model.luma)) return false;
  return static_cast<float>(((luma - model.luma).array() * seen.array() > rise).count()) > 0.6F * seen.sum();
}

/// Sets the step's status: undetermined unless the frame is a view of the modelled scene.
inline void recognize(const SceneModel& model, const Plane& seen, SceneStep& step) {
  constexpr float enough_edges = 0.01F;
  constexpr float least_agreement = 0.4F;
  constexpr float poor_fit = 1.3F;  // In the frame's own scale.
  constexpr float no_fit = 3.0F;
  constexpr float crowded = 0.1F;  // The support's share of the frame.
  const EdgeSurvey edges = survey_edges(model, seen, step.luma);
  const bool comparable = edges.shared > enough_edges;
  const bool troubled =
      step.noise > poor_fit || detail::real(detail::count(step.support)) > crowded * detail::real(model.channels());
  step.blank = !comparable && edges.known > 3 * enough_edges && is_blank(seen, step.luma);
  const bool strange = comparable ? troubled && edges.agreement < least_agreement
                                  : step.noise > no_fit || ends_blackness(model, seen, step.luma);
  step.status = step.blank || strange ? Status::undetermined : Status::ok;
}

}  // namespace reprocs::video
