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

/// Splits a matrix with `tracker` and offline smoothing. NaN marks a missing entry.
template <class TrackerType>
auto decompose(const MatrixView<typename TrackerType::Scalar>& frames, TrackerType tracker) {
  using Scalar = typename TrackerType::Scalar;
  Decomposition<Scalar> parts;
  parts.low_rank.resize(frames.rows(), frames.cols());
  parts.sparse.resize(frames.rows(), frames.cols());
  parts.scores.resize(frames.cols());
  const auto store = [&parts](const VectorView<Scalar>& /*frame*/, const Step<Scalar>& step) {
    const Index column = detail::count(parts.statuses);
    parts.low_rank.col(column) = step.low_rank;
    parts.sparse.col(column) = step.sparse;
    parts.scores[column] = step.score;
    parts.statuses.push_back(step.status);
    if (step.change_detected) parts.changes.push_back(step.change_began);
  };
  Smoother smoother(tracker);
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
