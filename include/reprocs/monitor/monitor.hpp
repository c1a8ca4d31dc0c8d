#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <reprocs/io/checkpoint.hpp>
#include <reprocs/io/version1_monitor.hpp>
#include <reprocs/monitor/answerer.hpp>
#include <reprocs/offline/hold_back.hpp>
#include <reprocs/trackers/adaptive.hpp>

#ifdef REPROCS_COMPILED
#include <reprocs/instances.hpp>
#else
#include <reprocs/monitor/analysis_body.hpp>
#endif

namespace reprocs {

template <class MonitorType>
class OfflineMonitor;

/// Watches a table, row by row: fills its gaps, cleans it, scores each row, and announces incidents and faults.
///
/// A row is one vector with an entry per channel, and NaN is a gap. In a matrix of rows, each is a column.
template <class ScalarType = double, class TrackerType = Adaptive<ScalarType>>
class Monitor {
 public:
  using Scalar = ScalarType;
  using Tracker = TrackerType;
  using Result = MonitorResult<Scalar>;
  using Sink = MonitorSink<Scalar>;
  static_assert(std::is_same_v<Scalar, typename Tracker::Scalar>, "a monitor and its tracker must share one scalar");

  /// A monitor of no channels, to load a saved state into.
  Monitor() = default;

  /// The adaptive tracker gets the same sensitivity and patience.
  explicit Monitor(Index channels, const MonitorOptions& options = {})
      : Monitor(make_tracker(channels, options), options) {}

  /// Rows are numbered as the tracker numbers its frames. It may have seen some already.
  explicit Monitor(Tracker tracker, const MonitorOptions& options = {}) : tracker_(std::move(tracker)) {
    detail::require_channels(channels(), channels());
    answerer_.analysis = detail::Analysis(channels(), options);
  }

  /// The result is valid until the next call. During the warm-up, which its step's status tells, the score is 0 and a
  /// gap gets its channel's last reading. The events of those rows come with the row that ends it.
  const Result& push(const VectorView<Scalar>& row);

  /// Calls the sink for each row. Those of the warm-up, from earlier calls too, wait until there is a model.
  void push(const MatrixView<Scalar>& rows, const Sink& sink);

  /// The tracker's split of a row that is neither learned from, scored nor counted.
  const Step<Scalar>& separate(const VectorView<Scalar>& row) { return tracker_.separate(row); }

  /// Ends the warm-up now, with the rows so far, which go to the sink.
  void start_now(const Sink& sink = {});

  /// For the end of a stream: calls start_now() if any row waits, and returns the events that are still held.
  std::vector<Event> finish(const Sink& sink = {}) {
    if (!ready() && tracker_.window().history().size() > 0) start_now(sink);
    std::vector<Event> events;
    answerer_.analysis.finish(events);
    return events;
  }

  /// While frozen, it learns nothing but its warm-up, so an incident lasts for as long as the rows stay wrong.
  void freeze(bool frozen = true) { tracker_.freeze(frozen); }

  /// Begins a new recording with all that was learned: rows count from 0, and no incident or fault is open.
  void start_over() {
    if (!ready()) throw InvalidInput("the monitor is still warming up, so it cannot start over");
    answerer_.analysis.start_over();
    answerer_.origin = tracker_.frames();
    restart_summary();
  }

  /// The summary and the tally forget the rows so far.
  void restart_summary() {
    answerer_.analysis.restart_summary(rows());
    answerer_.tally = {};
    answerer_.summary_start = tracker_.frames();
  }

  /// Turns off, for good, whichever of the options `scores` and `fills` is false here.
  void limit_to(bool scores, bool fills) { answerer_.analysis.limit_to(scores, fills); }

  /// Goes on with another tracker of the same channels. The rows count on.
  void set_tracker(Tracker tracker) {
    detail::require_channels(tracker.channels(), channels(), "new tracker's frame");
    const FrameIndex shift = tracker.frames() - tracker_.frames();
    answerer_.origin += shift;
    answerer_.summary_start += shift;
    tracker_ = std::move(tracker);
  }

  void set_threads(int threads) { tracker_.set_threads(threads); }

  /// The rows that the tracker still needs for its first model. Until then it holds those that it has had.
  [[nodiscard]] Index warm_up_left() const {
    return ready() ? 0 : tracker_.window().history().capacity() - tracker_.window().history().size();
  }

  [[nodiscard]] bool ready() const { return tracker_.ready(); }                ///< The warm-up is over.
  [[nodiscard]] bool trained() const { return answerer_.analysis.trained(); }  ///< It has learned enough to score.
  [[nodiscard]] bool frozen() const { return tracker_.frozen(); }
  [[nodiscard]] Index channels() const { return tracker_.channels(); }
  [[nodiscard]] Index rows() const { return tracker_.frames() - answerer_.origin; }  ///< The next row's number.
  [[nodiscard]] const MonitorOptions& options() const { return answerer_.analysis.options(); }
  [[nodiscard]] const Tracker& tracker() const { return tracker_; }
  [[nodiscard]] Summary summary() const { return answerer_.analysis.summary(); }
  [[nodiscard]] const Tally& tally() const { return answerer_.tally; }

  static std::string kind() { return "monitor of " + Tracker::kind(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("tracker", tracker_);
    archive("origin", answerer_.origin);
    archive("summary_start", answerer_.summary_start);
    archive("tally", answerer_.tally);
    const FrameIndex first_waiting = tracker_.frames() - (ready() ? 0 : tracker_.window().history().size());
    archive.expect(channels() > 0 && answerer_.origin <= first_waiting && answerer_.origin > -(FrameIndex{1} << 60U),
                   "the monitor's rows");
    answerer_.analysis.serialize(archive, channels());
  }

 private:
  friend class OfflineMonitor<Monitor>;
  using StepSink = std::function<void(const VectorView<Scalar>&, const Step<Scalar>&)>;

  static Tracker make_tracker(Index channels, const MonitorOptions& options) {
    if constexpr (std::is_same_v<Tracker, Adaptive<Scalar>>) {
      return Tracker(channels, {.sensitivity = options.sensitivity, .patience = options.patience});
    } else {
      return Tracker(channels);
    }
  }

  /// Rows before `warm_up_end` are learned from even when frozen.
  StepSink answer_to(const Sink& sink, FrameIndex warm_up_end) {
    return [this, &sink, warm_up_end](const VectorView<Scalar>& row, const Step<Scalar>& step) {
      answerer_.analyse(row, step, frozen() && step.frame >= warm_up_end, true);
      if (sink) sink(row, answerer_.answer(row, step));
    };
  }

  const Result& push_warming_up();

  Tracker tracker_;
  detail::Answerer<Scalar> answerer_;
  Vector<Scalar> row_;  // Scratch: a caller may hand back a part of the last result.
};

template <class Tracker>
explicit Monitor(Tracker, const MonitorOptions& = {}) -> Monitor<typename Tracker::Scalar, Tracker>;

template <class Scalar, class Tracker>
const MonitorResult<Scalar>& Monitor<Scalar, Tracker>::push(const VectorView<Scalar>& row) {
  row_ = row;
  if (!ready()) return push_warming_up();
  const Step<Scalar>& step = tracker_.push(row_);
  answerer_.analyse(row_, step, frozen(), true);
  return answerer_.answer(row_, step);
}

template <class Scalar, class Tracker>
const MonitorResult<Scalar>& Monitor<Scalar, Tracker>::push_warming_up() {
  Result& result = answerer_.result;
  if (warm_up_left() == 1) {
    std::vector<Event> events;
    push(row_, [&events](const VectorView<Scalar>& /*row*/, const Result& each) {
      events.insert(events.end(), each.events.begin(), each.events.end());
    });
    result.events = std::move(events);
    return result;
  }
  detail::answer_unjudged<Scalar>(row_, tracker_.push(row_), tracker_.window().history(), result);
  result.row = rows() - 1;
  return result;
}

template <class Scalar, class Tracker>
void Monitor<Scalar, Tracker>::push(const MatrixView<Scalar>& rows, const Sink& sink) {
  detail::require_channels(rows.rows(), channels());
  if (rows.cols() < warm_up_left()) {
    detail::check_frames<Scalar>(rows, tracker_.frames());
    for (Index t = 0; t < rows.cols(); ++t) tracker_.push(rows.col(t));
    return;
  }
  HoldBack feed(tracker_);
  feed.recall();
  feed.push(rows, answer_to(sink, tracker_.frames() + warm_up_left()));
}

template <class Scalar, class Tracker>
void Monitor<Scalar, Tracker>::start_now(const Sink& sink) {
  HoldBack feed(tracker_);
  feed.recall();
  tracker_.start_now();
  feed.finish(answer_to(sink, tracker_.frames()));
}

#ifdef REPROCS_COMPILED
extern template class Monitor<float>;
extern template class Monitor<double>;
#endif

}  // namespace reprocs
