#pragma once

#include <algorithm>
#include <string>
#include <utility>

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
    fit_.fit(model, frame.values.data(), seen_);
    step.coefficients = fit_.solution().head(model.rank());
    deviation_.measure(model, fit_, frame.values.data(), seen_, options.sensitivity, step);

    step.verdicts.setZero(grid.stride());
    marked_.resize(grid.stride());
    cv::compare(grid.image(deviation_.smoothed()), least_deviation, grid.image(marked_), cv::CMP_GT);
    if (options.drop_shadows) shadows_.remove(grid, marked_, step);
    blobs_.judge(model, deviation_.smoothed(), marked_, step);
    outline_.draw(grid, marked_, deviation_.contrast(), step);

    split(grid, step);
    recognize(model, seen_, step);
  }

  void remember(const SceneModel& /*model*/, const SceneStep& /*step*/) {}

  static std::string kind() { return "scene"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("sensitivity", options.sensitivity);
    archive("drop_shadows", options.drop_shadows);
  }

 private:
  static constexpr float least_deviation = 2.6F;

  void mark_gaps(const Grid& grid, const IndexList& missing) {
    const Index stride = grid.stride();
    if (missing.empty() && all_seen_ == grid) return;
    all_seen_ = missing.empty() ? grid : Grid{};
    seen_.setOnes(stride);
    seen_.tail(stride - grid.cells()).setZero();
    for (Index entry : missing) {
      while (entry >= stride) entry -= stride;
      seen_[entry] = 0;
    }
  }

  /// Moves the residual on the support into the sparse part.
  void split(const Grid& grid, SceneStep& step) {
    cv::compare(grid.image(step.verdicts), Verdict::light, grid.image(marked_), cv::CMP_GT);
    cv::dilate(grid.image(marked_), grid.image(marked_), cv::Mat());
    regions_.find(grid, marked_);
    step.trust = seen_;
    for (const Index entry : step.support) step.sparse[entry] = 0;
    step.support.clear();
    for (const Run& run : regions_.runs()) {
      const Index first = grid.cell(run.left, run.y);
      std::fill_n(&step.trust[first], run.length(), 0.0F);
      for (Index cell = first; cell < first + run.length(); ++cell) {
        if (seen_[cell] > 0) step.support.push_back(cell);
      }
    }
    const std::size_t cells = step.support.size();
    step.support.resize(3 * cells);
    for (std::size_t i = 0; i < 2 * cells; ++i) step.support[cells + i] = step.support[i] + grid.stride();
    for (const Index entry : step.support) {
      step.sparse[entry] = std::exchange(step.residual[entry], 0.0F);
      step.cleaned[entry] = step.low_rank[entry];
    }
  }

  BackgroundFit fit_;
  Deviation deviation_;
  Shadows shadows_;
  Blobs blobs_;
  Outline outline_;
  Regions regions_;
  Plane seen_;
  Grid all_seen_;  // The grid of which `seen_` marks every cell, if it does.
  Flags marked_;
};

}  // namespace reprocs::video
