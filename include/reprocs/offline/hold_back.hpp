#pragma once

#include <limits>
#include <utility>
#include <vector>

#include <reprocs/core/frame_reader.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/core/step.hpp>

namespace reprocs {

/// Feeds a tracker and gives every frame a real result: those of the warm-up wait until there is a model.
///
/// sink(frame, step) is called once per frame, in order. The tracker must outlive this object.
template <class TrackerType>
class HoldBack {
 public:
  using Scalar = typename TrackerType::Scalar;

  explicit HoldBack(TrackerType& tracker) : tracker_(&tracker) {}

  /// Also answers the frames that a tracker still warming up was given before. Call it before the first push.
  void recall() {
    const History<Scalar>& history = tracker_->window().history();
    for (Index t = 0; !tracker_->ready() && t < history.size(); ++t) {
      const auto gaps = history.entries(t).array() == Entry::missing;
      held_.emplace_back(gaps.select(std::numeric_limits<Scalar>::quiet_NaN(), history.values(t)));
    }
  }

  /// Frames are columns.
  template <class Sink>
  void push(const MatrixView<Scalar>& frames, Sink&& sink) {
    if (!tracker_->ready()) detail::check_frames<Scalar>(frames, tracker_->frames());
    Index taken = 0;
    for (; taken < frames.cols() && !tracker_->ready(); ++taken) {
      tracker_->push(frames.col(taken));
      held_.emplace_back(frames.col(taken));
    }
    if (!tracker_->ready()) return;
    release(*tracker_, sink);
    tracker_->push_block(frames.rightCols(frames.cols() - taken), sink);
  }

  /// If the stream ended during the warm-up, answers its frames from a model of just those. The tracker itself goes on
  /// warming up, so that it can be saved and resumed.
  template <class Sink>
  void finish(Sink&& sink) {
    if (held_.empty()) return;
    TrackerType early = *tracker_;
    early.start_now();
    release(early, sink);
  }

 private:
  template <class Sink>
  void release(TrackerType& tracker, Sink& sink) {
    FrameIndex index = tracker.frames() - detail::count(held_);
    for (const Vector<Scalar>& held : std::exchange(held_, {})) {
      const VectorView<Scalar> frame = held;
      typename TrackerType::StepType step = tracker.separate(frame);
      step.frame = index++;
      sink(frame, std::as_const(step));
    }
  }

  TrackerType* tracker_;
  std::vector<Vector<Scalar>> held_;
};

}  // namespace reprocs
