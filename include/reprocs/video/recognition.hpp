#pragma once

#include <algorithm>

#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// Whether the frame is a view of the modelled scene at all. Light changes the strength of edges but not their
/// direction, so the test is the mean cosine between the model's edges and the frame's.
[[gnu::flatten]] inline bool shows_scene(const SceneModel& model, const Plane& seen, const SceneStep& step) {
  constexpr float least_agreement = 0.25F;
  constexpr float least_edge_share = 0.01F;
  constexpr float most_inflation = 3.0F;
  const Grid& grid = model.grid;
  Pack agreement = Pack::Zero();
  Pack edges = Pack::Zero();
  Pack cells = Pack::Zero();
  grid.sample(128, [&](Index cell) {
    const float* luma = &step.luma[cell];
    const Pack across = pack(luma + 1) - pack(luma - 1);
    const Pack down = pack(luma + grid.width) - pack(luma - grid.width);
    const Pack known_across = pack(&model.slopes[cell]);
    const Pack known_down = pack(&model.slopes[grid.stride() + cell]);
    const Pack strength = known_across.square() + known_down.square();
    const Pack weight = pack(&seen[cell]) * (strength / model.noise_from(cell) - 1).max(0.0F).min(1.0F);
    const Pack lengths = (strength * (across.square() + down.square()) + 1).sqrt();
    agreement += weight * (across * known_across + down * known_down) / lengths;
    edges += weight;
    cells += pack(&seen[cell]);
  });
  if (edges.sum() > least_edge_share * cells.sum()) return agreement.sum() > least_agreement * edges.sum();
  return step.noise < most_inflation;  // A model without edges can only be judged by its fit.
}

/// Whether the frame is of one brightness, as from a covered lens or a lost signal.
inline bool is_blank(const Grid& grid, const Plane& seen, const Plane& luma) {
  constexpr float most_variance = 6.0F;
  const float count = std::max(1.0F, seen.head(grid.cells()).sum());
  const float mean = seen.dot(luma) / count;
  return (seen.array() * (luma.array() - mean).square()).sum() < most_variance * count;
}

}  // namespace reprocs::video
