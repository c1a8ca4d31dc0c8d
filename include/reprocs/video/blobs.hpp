#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <reprocs/video/regions.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// Judges each connected patch of deviating cells by its outline. An object's outline is an edge in the frame, a
/// ghost's is an edge in the background, and that of a patch of light is an edge in both or in neither. Inside, light
/// keeps the background's texture, and an object hides it.
class Blobs {
 public:
  /// Writes each blob's verdict into the step, and leaves only the objects in `candidates`.
  void judge(const SceneModel& model, const Plane& smoothed, Flags& candidates, SceneStep& step) {
    const Grid& grid = model.grid;
    regions_.find(grid, candidates);
    blobs_.assign(regions_.count(), {});
    for (const Run& run : regions_.runs()) count(model, smoothed, step, run);
    for (const Run& run : regions_.runs()) {
      const Blob& blob = blobs_[run.region];
      if (blob.stands_out()) trace(model, candidates, step, run);
      const bool large = blob.area > large_share * static_cast<float>(grid.cells());
      if ((blob.is_still() || large) && run.y % 2 == 1) compare_texture(model, step, run);
    }
    for (const Run& run : regions_.runs()) {
      const std::uint8_t verdict = blobs_[run.region].verdict(model.calm());
      paint(grid, run, verdict, step.verdicts);
      if (verdict != Verdict::object) paint(grid, run, 0, candidates);
    }
  }

  /// Fills each hole in the `objects` whose mean deviation is well above `typically`, the background's. That is a
  /// part of the object with colours near the background's; through a true hole, the background itself shows.
  void fill_holes(const Grid& grid, const Flags& objects, float typically, SceneStep& step) {
    regions_.find(grid, objects, 0);
    const float limit = hole_over_typical * typically;
    holes_.assign(regions_.count(), {});
    for (const Run& run : regions_.runs()) {
      holes_[run.region].open |= run.y == 0 || run.y == grid.height - 1 || run.left == 0 || run.right == grid.width;
    }
    for (const Run& run : regions_.runs()) {
      Hole& hole = holes_[run.region];
      if (!hole.open)
        hole.excess += (step.deviation.segment(grid.cell(run.left, run.y), run.length()).array() - limit).sum();
    }
    for (const Run& run : regions_.runs()) {
      if (holes_[run.region].excess > 0) paint(grid, run, Verdict::object, step.verdicts);
    }
  }

 private:
  static constexpr float sure_deviation = 3.8F;     // Noise reaches the candidates' threshold, but not this.
  static constexpr float sure_share = 0.05F;        // Of a blob's area, that must deviate that much.
  static constexpr float movement = 6.0F;           // A squared change of luma since the last frame, over the noise.
  static constexpr float edge_ratio = 2.0F;         // Between the two images' squared steps across the outline.
  static constexpr float new_object_edges = 0.45F;  // The least share of the outline that is an edge in the frame.
  static constexpr float known_object_edges = 0.16F;

  static constexpr float ghost_majority = 2.0F;  // A ghost's outline edges in the background over those in the frame.
  // A blob that appeared within `early_frames` of the start, and has stayed for most of the time since, is likelier
  // to be a ghost.
  static constexpr float early_ghost_majority = 0.5F;
  static constexpr float early_frames = 50.0F;
  static constexpr float restless = 0.1F;        // The share of a still blob that may move or be new.
  static constexpr float see_through = 0.7F;     // Light's least mean cosine between frame and background gradients.
  static constexpr float least_texture = 20.0F;  // Cells. Fewer may agree by chance.
  static constexpr float frame_edge = 4.0F;      // The least squared central difference, over the noise.
  static constexpr float model_edge = 2.0F;      // The least squared gradient, likewise.
  // A large thing close to the lens is blurred, and has no edges. It is known by the texture that it hides.
  static constexpr float large_share = 0.05F;  // Of the frame.
  static constexpr float opaque = 0.25F;       // The mean cosine, as above.
  static constexpr float least_bias = 0.06F;   // The squared mean residual over the mean squared one.

  static constexpr float hole_over_typical = 2.0F;  // Noise's mean deviation is up to 1.85 times its 1/3 quantile.

  struct Hole {
    bool open = false;
    float excess = 0;
  };

  /// Counts of cells.
  struct Blob {
    float area = 0, sure = 0, moving = 0, was_object = 0, was_noticed = 0, unproven = 0;
    float outline = 0, frame_edges = 0, background_edges = 0;
    float texture = 0, shared_texture = 0;           // Cells with an edge in the frame, and the sum of their cosines.
    float known_texture = 0, shown_texture = 0;      // Likewise for cells with an edge in the model.
    Eigen::Array3f change = Eigen::Array3f::Zero();  // Sums over the latter, of frame - background and of its square.
    float contrast = 0;

    [[nodiscard]] bool stands_out() const { return sure >= std::max(1.0F, sure_share * area); }

    [[nodiscard]] bool is_still() const { return moving < restless * area && was_noticed > (1 - restless) * area; }

    /// Leaves that sway scramble the texture too, but keep its colours on average.
    [[nodiscard]] bool hides_the_background() const {
      return shown_texture < opaque * known_texture && change.square().mean() > least_bias * known_texture * contrast;
    }

    [[nodiscard]] std::uint8_t verdict(float calm) const {
      if (!stands_out()) return Verdict::background;
      if (is_still() && shared_texture > see_through * std::max(texture, least_texture)) return Verdict::light;
      const float majority = 2 * unproven > area ? early_ghost_majority : ghost_majority;
      if (is_still() && background_edges > majority * frame_edges) return Verdict::ghost;
      if (!is_still() && hides_the_background()) return Verdict::object;
      // A calm scene has shown no moving light, so there an object needs no edges on its outline.
      const float needed = 2 * was_object > area ? known_object_edges : new_object_edges;
      return frame_edges < (1 - calm) * needed * outline ? Verdict::light : Verdict::object;
    }
  };

  void count(const SceneModel& model, const Plane& smoothed, const SceneStep& step, const Run& run) {
    int sure = 0;
    int moving = 0;
    int was_object = 0;
    int was_noticed = 0;
    int unproven = 0;
    const auto learned = static_cast<float>(model.learned);
    const float long_held = std::max(learned / 2, learned - early_frames);
    const Index first = model.grid.cell(run.left, run.y);
    for (Index cell = first; cell < first + run.length(); ++cell) {
      const float change = step.luma[cell] - model.luma[cell];
      sure += static_cast<int>(smoothed[cell] > sure_deviation);
      moving += static_cast<int>(change * change > movement * model.noise_in(cell));
      was_object += static_cast<int>(model.verdicts[cell] == Verdict::object);
      was_noticed += static_cast<int>(model.verdicts[cell] != Verdict::background);
      unproven += static_cast<int>(model.held[cell] > long_held);
    }
    Blob& blob = blobs_[run.region];
    blob.area += static_cast<float>(run.length());
    blob.sure += static_cast<float>(sure);
    blob.moving += static_cast<float>(moving);
    blob.was_object += static_cast<float>(was_object);
    blob.was_noticed += static_cast<float>(was_noticed);
    blob.unproven += static_cast<float>(unproven);
  }

  void trace(const SceneModel& model, const Flags& candidates, const SceneStep& step, const Run& run) {
    const Grid& grid = model.grid;
    const auto cross = [&](int x, int dx, int dy) {
      const Index cell = grid.cell(x, run.y);
      const Index outward = grid.cell(dx, dy);
      if (!grid.contains(x + 2 * dx, run.y + 2 * dy) || candidates[cell + outward] != 0) return;
      if (!grid.contains(x - dx, run.y - dy) || candidates[cell + 2 * outward] != 0) return;
      const Index inside = candidates[cell - outward] != 0 ? cell - outward : cell;
      vote(model, step, inside, cell + 2 * outward, blobs_[run.region]);
    };
    cross(run.left, -1, 0);
    cross(run.right - 1, 1, 0);
    for (int x = run.left; x < run.right; ++x) {
      cross(x, 0, -1);
      cross(x, 0, 1);
    }
  }

  static void vote(const SceneModel& model, const SceneStep& step, Index inside, Index outside, Blob& blob) {
    float in_frame = 0;
    float in_background = 0;
    for (Index plane = 0; plane < step.low_rank.size(); plane += model.grid.stride()) {
      const float expected = step.low_rank[plane + inside] - step.low_rank[plane + outside];
      const float found = step.cleaned[plane + inside] - step.cleaned[plane + outside];
      in_background += expected * expected;
      in_frame += found * found;
    }
    const float noise = model.noise_in(outside);
    blob.outline += 1;
    blob.frame_edges += static_cast<float>(in_frame > edge_ratio * in_background + noise);
    blob.background_edges += static_cast<float>(in_background > edge_ratio * in_frame + noise);
  }

  /// Compares the frame's gradients with the background's: an object hides them, and light does not.
  void compare_texture(const SceneModel& model, const SceneStep& step, const Run& run) {
    const Grid& grid = model.grid;
    if (run.y == grid.height - 1) return;
    Blob& blob = blobs_[run.region];
    for (Index cell = grid.cell(run.left + 1, run.y); cell < grid.cell(run.right - 1, run.y); ++cell) {
      const float* luma = &step.luma[cell];
      const Eigen::Vector2f found(luma[1] - luma[-1], luma[grid.width] - luma[-grid.width]);
      const Eigen::Vector2f known(model.slopes[cell], model.slopes[grid.stride() + cell]);
      const float cosine = found.dot(known) / std::sqrt(found.squaredNorm() * known.squaredNorm() + 1);
      if (found.squaredNorm() > frame_edge * model.noise_in(cell)) {
        blob.texture += 1;
        blob.shared_texture += cosine;
      }
      if (known.squaredNorm() > model_edge * model.noise_in(cell)) {
        blob.known_texture += 1;
        blob.shown_texture += cosine;
        for (Index colour = 0; colour < 3; ++colour)
          blob.change[colour] += step.residual[colour * grid.stride() + cell];
        blob.contrast += step.contrast[cell];
      }
    }
  }

  Regions regions_;
  std::vector<Blob> blobs_;
  std::vector<Hole> holes_;
};

}  // namespace reprocs::video
