#pragma once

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

  explicit HoldBack(TrackerType& tracker)
      : tracker_(&tracker), in_history_(tracker.options().history == history().capacity()) {}

  /// Also answers the frames that a tracker still warming up was given before. Call it before the first push.
  void recall() {
    if (tracker_->ready()) return;
    waiting_ = history().size();
    for (Index t = 0; t < waiting_ && !in_history_; ++t) history().recall(t, copies_.emplace_back());
  }

  /// Frames are columns.
  template <class Sink>
  void push(const MatrixView<Scalar>& frames, Sink&& sink) {
    if (!tracker_->ready()) detail::check_frames<Scalar>(frames, tracker_->frames());
    Index taken = 0;
    for (; taken < frames.cols() && !tracker_->ready(); ++taken) {
      tracker_->push(frames.col(taken));
      if (!in_history_) copies_.emplace_back(frames.col(taken));
      ++waiting_;
    }
    if (!tracker_->ready()) return;
    release(*tracker_, sink);
    tracker_->push_block(frames.rightCols(frames.cols() - taken), sink);
  }

  /// If the stream ended during the warm-up, answers its frames from a model of just those. The tracker itself goes on
  /// warming up, so that it can be saved and resumed.
  template <class Sink>
  void finish(Sink&& sink) {
    if (waiting_ == 0) return;
    if (tracker_->ready()) return release(*tracker_, sink);
    TrackerType early = *tracker_;
    early.start_now();
    release(early, sink);
  }

 private:
  [[nodiscard]] const History<Scalar>& history() const { return tracker_->window().history(); }

  template <class Sink>
  void release(TrackerType& tracker, Sink& sink) {
    std::vector<Vector<Scalar>> copies = std::exchange(copies_, {});
    Vector<Scalar> values;
    typename TrackerType::StepType step;
    for (Index back = std::exchange(waiting_, 0); back > 0; --back) {
      if (in_history_) {
        history().recall(history().size() - back, values);
      } else {
        values = std::move(detail::at(copies, detail::count(copies) - back));
      }
      const VectorView<Scalar> frame = values;
      step = tracker.separate(frame);
      step.frame = tracker.frames() - back;
      sink(frame, std::as_const(step));
    }
  }

  TrackerType* tracker_;
  bool in_history_;  // The tracker keeps its warm-up's frames afterwards, so they need no copies.
  Index waiting_ = 0;
  std::vector<Vector<Scalar>> copies_;
};

}  // namespace reprocs
