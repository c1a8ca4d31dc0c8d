#pragma once

#include <utility>
#include <vector>

#include <reprocs/offline/smoother.hpp>
#include <reprocs/trackers/adaptive.hpp>

namespace reprocs {

/// A whole matrix, split. Frames are columns.
template <class Scalar>
struct Decomposition {
  Matrix<Scalar> low_rank;
  Matrix<Scalar> sparse;  ///< Exactly zero off the support and at gaps.
  Matrix<Scalar> basis;   ///< Of the last subspace.
  Vector<double> scores;
  std::vector<Status> statuses;
  std::vector<FrameIndex> changes;  ///< Where each is thought to have begun.
};

namespace detail {

/// A FrameStore that copies nothing: frames stay in the input, and their first answers wait in the outputs.
template <class Scalar>
class InPlaceStore {
 public:
  InPlaceStore(const MatrixView<Scalar>& frames, Decomposition<Scalar>& parts) : frames_(&frames), parts_(&parts) {}

  void put(const VectorView<Scalar>& /*frame*/, const Step<Scalar>* step) {
    if (step != nullptr) write(put_, *step);
    ++put_;
  }

  VectorView<Scalar> take(Step<Scalar>& step) {
    step.low_rank = parts_->low_rank.col(taken_);
    step.sparse = parts_->sparse.col(taken_);
    step.cleaned.resize(frames_->rows());  // A decomposition has no use for it.
    step.score = parts_->scores[taken_];
    return frames_->col(taken_++);
  }

  void write(Index column, const Step<Scalar>& step) const {
    parts_->low_rank.col(column) = step.low_rank;
    parts_->sparse.col(column) = step.sparse;
    parts_->scores[column] = step.score;
  }

 private:
  const MatrixView<Scalar>* frames_;
  Decomposition<Scalar>* parts_;
  Index put_ = 0;
  Index taken_ = 0;
};

}  // namespace detail

/// Splits a matrix with `tracker` and offline smoothing. NaN marks a missing entry.
template <class TrackerType>
auto decompose(const MatrixView<typename TrackerType::Scalar>& frames, TrackerType tracker) {
  using Scalar = typename TrackerType::Scalar;
  Decomposition<Scalar> parts;
  parts.low_rank.resize(frames.rows(), frames.cols());
  parts.sparse.resize(frames.rows(), frames.cols());
  parts.scores.resize(frames.cols());
  const detail::InPlaceStore<Scalar> outputs(frames, parts);
  const auto store = [&](const VectorView<Scalar>& /*frame*/, const Step<Scalar>& step) {
    outputs.write(detail::count(parts.statuses), step);
    parts.statuses.push_back(step.status);
    if (step.change_detected) parts.changes.push_back(step.change_began);
  };
  Smoother smoother(tracker, {}, outputs);
  smoother.push(frames, store);
  if (frames.cols() > 0) tracker.start_now();
  smoother.finish(store);
  parts.basis = tracker.basis();
  return parts;
}

/// The same with the adaptive tracker.
template <class Derived>
Decomposition<typename Derived::Scalar> decompose(const Eigen::MatrixBase<Derived>& frames,
                                                  const AdaptiveOptions& options = {}) {
  return decompose(frames, Adaptive<typename Derived::Scalar>(frames.rows(), options));
}

}  // namespace reprocs
