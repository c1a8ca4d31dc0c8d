#pragma once

#include <deque>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <reprocs/monitor/monitor.hpp>
#include <reprocs/offline/smoother.hpp>

namespace reprocs {

struct OfflineOptions {
  SmootherOptions smoother{};
  /// Also teaches the streaming filler, so that the monitor can go on row by row afterwards. Off saves that time.
  bool teach_streaming = true;
};

namespace detail {

/// Holds results until the offline filler has estimated their gaps and outliers. A row with none waits only for earlier
/// ones.
template <class Scalar>
class FillQueue {
 public:
  /// A loaded filler may already hold rows, whose results are then made from what it kept of them.
  FillQueue(Index inherited, Index first_new_row) : inherited_(inherited), first_new_row_(first_new_row) {}

  void add(const VectorView<Scalar>& row, const MonitorResult<Scalar>& result, const MonitorSink<Scalar>& sink) {
    if (inherited_ > 0 || !held_.empty() || !result.step.missing.empty() || !result.step.support.empty()) {
      held_.push_back({row, result});
      return;
    }
    ++passed_;
    sink(row, result);
  }

  void fill(const Evidence& row, const Values& estimates, const Values& errors, const MonitorSink<Scalar>& sink) {
    if (passed_ > 0) {
      --passed_;
      return;
    }
    if (inherited_ > 0) {
      held_.push_front(rebuilt(row, first_new_row_ - inherited_));
      --inherited_;
    }
    Held held = std::move(held_.front());
    held_.pop_front();
    improve_fills(estimates, errors, held.result);
    improve_repairs(estimates, held);
    sink(held.row, held.result);
  }

 private:
  struct Held {
    Vector<Scalar> row;
    MonitorResult<Scalar> result;
  };

  /// An outlier is replaced as a gap is filled, and `sparse` takes up the difference.
  static void improve_repairs(const Values& estimates, Held& held) {
    Step<Scalar>& step = held.result.step;
    for (const Index channel : step.support) {
      const auto estimate = static_cast<Scalar>(estimates[channel]);
      if (!is_finite(estimate)) continue;
      held.result.cleaned[channel] = step.cleaned[channel] = estimate;
      step.sparse[channel] = held.row[channel] - estimate;
    }
  }

  static Held rebuilt(const Evidence& evidence, Index number) {
    Held held{evidence.values.cast<Scalar>(), {}};
    Step<Scalar>& step = held.result.step;
    held.result.row = step.frame = number;
    step.status = evidence.status;
    step.low_rank = evidence.fit.cast<Scalar>();
    step.cleaned = (evidence.entries.array() == Entry::inlier).select(held.row, step.low_rank);
    step.sparse.setZero(held.row.size());
    for (Index channel = 0; channel < held.row.size(); ++channel) {
      if (evidence.flagged(channel)) {
        step.support.push_back(channel);
        step.sparse[channel] = held.row[channel] - step.low_rank[channel];
      } else if (!evidence.observed(channel)) {
        step.missing.push_back(channel);
        held.row[channel] = std::numeric_limits<Scalar>::quiet_NaN();
      }
    }
    start_fills<Scalar>(held.row, held.result);
    return held;
  }

  std::deque<Held> held_;
  Index inherited_;
  Index first_new_row_;
  Index passed_ = 0;  // Rows that were answered at once, and that the filler has yet to hand back.
};

}  // namespace detail

/// Feeds a monitor and answers each row from later ones too: around a change as Smoother does, and in gaps and at
/// outliers from both sides. Delay and memory are bounded.
///
/// The monitor must outlive this object, and be neither pushed to nor saved between a push() and finish().
template <class MonitorType>
class OfflineMonitor {
 public:
  using Scalar = typename MonitorType::Scalar;
  using Sink = MonitorSink<Scalar>;

  explicit OfflineMonitor(MonitorType& monitor, const OfflineOptions& options = {})
      : monitor_(&monitor),
        smoother_(monitor.tracker_, options.smoother),
        queue_(monitor.answerer_.analysis.waiting_offline(), monitor.rows()),
        warm_up_end_(monitor.tracker_.frames() + monitor.warm_up_left()),
        teach_streaming_(options.teach_streaming) {
    smoother_.recall();
  }

  /// Each column is one row. The sink is called once per row, in order.
  void push(const MatrixView<Scalar>& rows, const Sink& sink);

  /// Answers the rows that still wait, ending the warm-up if need be, and returns the events that are still held.
  std::vector<Event> finish(const Sink& sink);

 private:
  typename MonitorType::StepSink answer_to(const Sink& sink) {
    return [this, &sink](const VectorView<Scalar>& row, const Step<Scalar>& step) {
      detail::Answerer<Scalar>& answerer = monitor_->answerer_;
      answerer.analyse(row, step, monitor_->frozen() && step.frame >= warm_up_end_, teach_streaming_);
      if (monitor_->options().fills) {
        queue_.add(row, answerer.answer(row, step), sink ? sink : ignore_);
        answerer.analysis.push_offline(answerer.evidence, fill_to(sink));
      } else if (sink) {
        sink(row, answerer.answer(row, step));
      }
    };
  }

  detail::FillSink fill_to(const Sink& sink) {
    return [this, &sink](const detail::Evidence& row, const detail::Values& estimates, const detail::Values& errors) {
      queue_.fill(row, estimates, errors, sink ? sink : ignore_);
    };
  }

  MonitorType* monitor_;
  Smoother<typename MonitorType::Tracker> smoother_;
  detail::FillQueue<Scalar> queue_;
  FrameIndex warm_up_end_;
  bool teach_streaming_;
  Sink ignore_ = [](const VectorView<Scalar>& /*row*/, const MonitorResult<Scalar>& /*result*/) {};
};

template <class MonitorType>
void OfflineMonitor<MonitorType>::push(const MatrixView<Scalar>& rows, const Sink& sink) {
  smoother_.push(rows, answer_to(sink));
}

template <class MonitorType>
std::vector<Event> OfflineMonitor<MonitorType>::finish(const Sink& sink) {
  if (!monitor_->ready() && monitor_->tracker_.window().history().size() > 0) {
    monitor_->tracker_.start_now();
    warm_up_end_ = monitor_->tracker_.frames();
  }
  smoother_.finish(answer_to(sink));
  monitor_->answerer_.analysis.finish_offline(fill_to(sink));
  return monitor_->finish();
}

#ifdef REPROCS_COMPILED
extern template class OfflineMonitor<Monitor<float>>;
extern template class OfflineMonitor<Monitor<double>>;
#endif

}  // namespace reprocs
