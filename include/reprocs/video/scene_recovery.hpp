#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include <opencv2/imgproc.hpp>

#include <reprocs/video/background_fit.hpp>
#include <reprocs/video/blobs.hpp>
#include <reprocs/video/deviation.hpp>
#include <reprocs/video/recognition.hpp>
#include <reprocs/video/shadows.hpp>
#include <reprocs/video/specks.hpp>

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

  /// Findings at pixel level, which the caller sets before each frame. Either may be empty.
  struct Hints {
    Flags fine_verdicts;
    Flags revealed;  ///< Cells whose background was a guess until now.
  };
  Hints hints;

  void prepare(const SceneModel& model) { fit_.prepare(model); }

  void recover(const SceneModel& model, const Frame<float>& frame, SceneStep& step) {
    const Grid& grid = model.grid;
    mark_gaps(grid, frame.missing);
    survey_.take(model, frame.values.data(), seen_);
    fit_.fit(model, frame.values.data(), seen_, survey_);
    step.coefficients = fit_.solution().head(model.rank());
    deviation_.measure(model, fit_, survey_, frame.values.data(), seen_, options.sensitivity, step);
    judge(model, step);
    split(grid, step);
    recognize(model, survey_, seen_, step);
  }

  void remember(const SceneModel& /*model*/, const SceneStep& /*step*/) {}

  static std::string kind() { return "scene"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("sensitivity", options.sensitivity);
    archive("drop_shadows", options.drop_shadows);
  }

 private:
  static constexpr float least_deviation = 2.6F;  // As a mean over 3x3 cells.

  void judge(const SceneModel& model, SceneStep& step) {
    const Grid& grid = model.grid;
    step.verdicts.setZero(grid.stride());
    deviating_.resize(grid.stride());
    cv::compare(grid.image(deviation_.smoothed()), least_deviation, grid.image(deviating_), cv::CMP_GT);
    marked_ = deviating_;
    if (options.drop_shadows) shadows_.remove(grid, marked_, step);
    blobs_.judge(model, deviation_.smoothed(), marked_, step);
    blobs_.fill_holes(grid, marked_, deviation_.typical(), step);
    if (hints.fine_verdicts.size() == grid.stride())
      specks_.judge(grid, hints.fine_verdicts, deviating_, step.verdicts);
    if (hints.revealed.size() == grid.stride())
      grid.image(step.verdicts).setTo(Verdict::ghost, grid.image(hints.revealed));
  }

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

  Survey survey_;
  BackgroundFit fit_;
  Deviation deviation_;
  Shadows shadows_;
  Blobs blobs_;
  Specks specks_;
  Regions regions_;
  Plane seen_;
  Grid all_seen_;  // The grid that `seen_` was made for, if it has no gaps; else empty.
  Flags deviating_;
  Flags marked_;
};

}  // namespace reprocs::video
