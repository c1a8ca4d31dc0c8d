#pragma once

#include <string>

#include <opencv2/imgproc.hpp>

#include <reprocs/video/background_fit.hpp>
#include <reprocs/video/blobs.hpp>
#include <reprocs/video/deviation.hpp>
#include <reprocs/video/outline.hpp>
#include <reprocs/video/recognition.hpp>
#include <reprocs/video/shadows.hpp>

namespace reprocs::video {

/// The recovery policy for images, where the support is made of objects rather than of single entries.
class SceneRecovery {
 public:
  using Scalar = float;
  using ModelType = SceneModel;
  using StepType = SceneStep;

  struct Options {
    float sensitivity = 1;
    bool drop_shadows = true;
  };
  Options options;

  void prepare(const SceneModel& model) { fit_.prepare(model); }

  void recover(const SceneModel& model, const Frame<float>& frame, SceneStep& step) {
    const Grid& grid = model.grid;
    mark_gaps(grid, frame.missing);
    fit_.fit(model, frame.values.data(), seen_, step);
    deviation_.measure(model, frame.values.data(), seen_, options.sensitivity, step);

    step.verdicts.setZero(grid.stride());
    marked_.resize(grid.stride());
    cv::compare(grid.image(deviation_.smoothed()), least_deviation, grid.image(marked_), cv::CMP_GT);
    if (options.drop_shadows) shadows_.remove(grid, marked_, step);
    blobs_.judge(model, deviation_.smoothed(), marked_, step);
    outline_.draw(grid, marked_, deviation_.contrast(), step);

    find_support(grid, step);
    split(grid, step);
    step.status = shows_scene(model, seen_, step) ? Status::ok : Status::undetermined;
    step.blank = step.status == Status::undetermined && is_blank(grid, seen_, step.luma);
  }

  void remember(const SceneModel& /*model*/, const SceneStep& /*step*/) {}

  static std::string kind() { return "scene"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(options.sensitivity, options.drop_shadows);
  }

 private:
  static constexpr float least_deviation = 2.5F;

  void mark_gaps(const Grid& grid, const IndexList& missing) {
    const Index stride = grid.stride();
    seen_.setOnes(stride);
    seen_.tail(stride - grid.cells()).setZero();
    for (Index entry : missing) {
      while (entry >= stride) entry -= stride;
      seen_[entry] = 0;
    }
  }

  void find_support(const Grid& grid, SceneStep& step) {
    cv::compare(grid.image(step.verdicts), Verdict::light, grid.image(marked_), cv::CMP_GT);
    cv::dilate(grid.image(marked_), grid.image(marked_), cv::Mat());
    regions_.find(grid, marked_);
    step.trust = seen_;
    step.support.clear();
    for (const Run& run : regions_.runs()) {
      const Index first = grid.cell(run.left, run.y);
      step.trust.segment(first, run.length()).setZero();
      for (Index cell = first; cell < first + run.length(); ++cell) {
        if (seen_[cell] > 0) step.support.push_back(cell);
      }
    }
    const std::size_t cells = step.support.size();
    step.support.resize(3 * cells);
    for (std::size_t i = cells; i < 3 * cells; ++i) step.support[i] = step.support[i - cells] + grid.stride();
  }

  [[gnu::flatten]] static void split(const Grid& grid, SceneStep& step) {
    const Index stride = grid.stride();
    for (Index plane = 0; plane < 3 * stride; plane += stride) {
      for (Index cell = 0; cell < stride; cell += pack_size) {
        const Index entry = plane + cell;
        const Pack error = pack(&step.sparse[entry]);
        const Pack residual = error * pack(&step.trust[cell]);
        pack(&step.residual[entry]) = residual;
        pack(&step.sparse[entry]) = error - residual;
        pack(&step.cleaned[entry]) = pack(&step.low_rank[entry]) + residual;
      }
    }
  }

  BackgroundFit fit_;
  Deviation deviation_;
  Shadows shadows_;
  Blobs blobs_;
  Outline outline_;
  Regions regions_;
  Plane seen_;
  Flags marked_;
};

}  // namespace reprocs::video
