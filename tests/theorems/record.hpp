#pragma once

#include <cstddef>
#include <vector>

#include <gtest/gtest.h>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

namespace reprocs::theorems {

/// All that the theorems speak of, frame by frame. Before the first tracked frame it holds the truth.
struct Record {
  Matrix<double> cleaned;  ///< ℓ̂_t
  Matrix<double> sparse;   ///< x̂_t
  Vector<double> errors;   ///< SE(P̂, P_t), for the basis that split frame t.
  IndexList detections;    ///< t̂_j: the frame after the one that reported a change.
};

/// Pushes the frames that the tracker has not seen yet, and calls watch(frame, step) after each.
template <class TrackerType, class Watch>
Record track(TrackerType& tracker, const sim::Stream& stream, Watch watch) {
  Record record{stream.low_rank, stream.sparse, Vector<double>::Zero(stream.frames()), {}};
  for (auto t = static_cast<Index>(tracker.frames()); t < stream.frames(); ++t) {
    const bool unchanged = tracker.window().size() > 0 && &stream.basis_at(t) == &stream.basis_at(t - 1);
    record.errors[t] = unchanged ? record.errors[t - 1] : sim::subspace_error(tracker.basis(), stream.basis_at(t));
    const Step<double>& step = tracker.push(stream.observed.col(t));
    record.cleaned.col(t) = step.cleaned;
    record.sparse.col(t) = step.sparse;
    if (step.change_detected) record.detections.push_back(t + 1);
    watch(t, step);
  }
  return record;
}

template <class TrackerType>
Record track(TrackerType& tracker, const sim::Stream& stream) {
  return track(tracker, stream, [](Index /*frame*/, const Step<double>& /*step*/) {});
}

/// The offline ℓ̂ of every frame, from a tracker that has seen none.
template <class TrackerType>
Matrix<double> smoothed(TrackerType tracker, const sim::Stream& stream) {
  Matrix<double> cleaned = Matrix<double>::Zero(stream.channels(), stream.frames());
  const auto keep = [&](const VectorView<double>& /*frame*/, const Step<double>& step) {
    cleaned.col(static_cast<Index>(step.frame)) = step.cleaned;
  };
  Smoother<TrackerType> smoother(tracker);
  smoother.push(stream.observed, keep);
  smoother.finish(keep);
  return cleaned;
}

/// ‖ℓ̂_t − ℓ_t‖ / ‖ℓ_t‖ for each frame.
inline Vector<double> frame_errors(const Matrix<double>& cleaned, const sim::Stream& stream) {
  return (cleaned - stream.low_rank).colwise().norm().cwiseQuotient(stream.low_rank.colwise().norm());
}

/// Each change is reported once, with t_j ≤ t̂_j ≤ t_j + 2α, and nothing else is.
inline testing::AssertionResult detected_in_time(const Record& record, const sim::Stream& stream, Index window) {
  bool timely = record.detections.size() == stream.changes.size();
  for (std::size_t j = 0; timely && j < stream.changes.size(); ++j) {
    timely = record.detections[j] > stream.changes[j] && record.detections[j] <= stream.changes[j] + 2 * window;
  }
  if (timely) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "changes at " << testing::PrintToString(stream.changes) << " were reported at "
                                     << testing::PrintToString(record.detections);
}

}  // namespace reprocs::theorems
