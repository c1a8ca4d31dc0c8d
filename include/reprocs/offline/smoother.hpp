#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include <reprocs/core/tracker_options.hpp>
#include <reprocs/offline/frame_store.hpp>
#include <reprocs/offline/hold_back.hpp>
#include <reprocs/offline/joined_model.hpp>
#include <reprocs/recovery/frame_splitter.hpp>

namespace reprocs {

struct SmootherOptions {
  /// The most frames held at once. By default 20 windows, which is more than an update takes, and at least 1,000.
  std::optional<Index> max_delay{};
};

/// Offline smoothing for any tracker: frames around a change wait until the update has finished, and are then split
/// again with what it learned.
///
/// sink(frame, step) is called once per frame, in order. The tracker must outlive this object, and runs as it would
/// under push_block().
template <class TrackerType, class Store = detail::FrameStore<typename TrackerType::Scalar>>
class Smoother {
 public:
  using Scalar = typename TrackerType::Scalar;

  explicit Smoother(TrackerType& tracker, const SmootherOptions& options = {}, Store store = {})
      : tracker_(&tracker), online_(tracker), options_(options), store_(std::move(store)) {
    detail::require_between("max_delay", options.max_delay, 1, max_held_frames);
    if (tracker.ready()) settled_ = tracker.model();
  }

  /// As HoldBack::recall().
  void recall() { online_.recall(); }

  /// Frames are columns.
  template <class Sink>
  void push(const MatrixView<Scalar>& frames, Sink&& sink) {
    online_.push(frames, [&](const VectorView<Scalar>& frame, const Step<Scalar>& step) {
      hold(frame, step);
      if (step.frame + 1 >= tracker_->frames()) release_what_is_known(sink);
    });
  }

  /// Gives the last frames their results, from all that is known so far.
  template <class Sink>
  void finish(Sink&& sink) {
    online_.finish(sink);
    release(detail::count(held_), sink);
  }

 private:
  struct Held {
    Step<Scalar> findings;  // Without its vectors, which are in the store if the frame may be released as it is.
    IndexList restored;
  };

  static constexpr bool keeps_supports = !WideningRecovery<std::tuple_element_t<0, typename TrackerType::Policies>>;

  void hold(const VectorView<Scalar>& frame, const Step<Scalar>& step) {
    store_.put(frame, keeps_supports ? nullptr : &step);
    Held& held = held_.emplace_back(std::move(spare_));
    copy_findings(step, held.findings);
    held.restored.clear();
    if constexpr (!keeps_supports) restore_accepted(step.absorbed);
    if (settled_.channels() == 0) settled_ = tracker_->model();
    changed_ = changed_ || step.change_detected || tracker_->phase() != Phase::detecting;
  }

  /// Readings that were replaced until they proved to be their channel's new normal are put back.
  void restore_accepted(const IndexList& channels) {
    for (const Index i : channels) {
      for (auto held = held_.rbegin() + 1; held != held_.rend(); ++held) {
        Step<Scalar>& step = held->findings;
        if (detail::contains(step.missing, i)) continue;
        if (std::erase(step.support, i) == 0 && held != held_.rbegin() + 1) break;
        held->restored.push_back(i);
      }
    }
  }

  static void copy_findings(const Step<Scalar>& from, Step<Scalar>& to) {
    to.support = from.support;
    to.missing = from.missing;
    to.status = from.status;
    to.frame = from.frame;
    to.change_detected = from.change_detected;
    to.change_began = from.change_began;
    to.absorbed = from.absorbed;
  }

  template <class Sink>
  void release_what_is_known(Sink& sink) {
    const Window<Scalar>& window = tracker_->window();
    const Index held = detail::count(held_);
    const Index max_delay = options_.max_delay.value_or(std::max<Index>(20 * window.length(), 1000));
    // A change may come to light this long after it began.
    const Index doubt = std::max(2 * window.length() + window.size(), window.history().capacity());
    if (changed_ && tracker_->phase() == Phase::detecting) {
      release(held, sink);
      settled_ = tracker_->model();
      changed_ = false;
      prepared_ = false;
    } else if (held > max_delay) {
      // Several at once, since the joined basis is made anew each time.
      release(held - max_delay + std::min(max_delay / 2, window.length()), sink);
    } else if (!changed_ && held > doubt) {
      release(held - doubt, sink);
    }
  }

  /// Releases the oldest frames.
  template <class Sink>
  void release(Index frames, Sink& sink) {
    if (frames > 0 && keeps_supports && (changed_ || !prepared_)) {
      joined_ = changed_ ? detail::joined_model(settled_, tracker_->model()) : tracker_->model();
      if (!changed_) settled_ = joined_;
      splitter_.prepare(joined_);
      reader_.prepare(joined_.channels(), joined_.threads);
      prepared_ = true;
    }
    for (; frames > 0; --frames) {
      spare_ = std::move(held_.front());
      held_.pop_front();
      const VectorView<Scalar> frame = store_.take(first_);
      copy_findings(spare_.findings, first_);
      for (const Index i : spare_.restored) {
        first_.cleaned[i] = frame[i];
        first_.sparse[i] = 0;
      }
      sink(frame, keeps_supports ? refit(frame) : better_of_two(frame));
    }
  }

  /// The papers' offline step: least squares on the stored support, against the joined basis.
  const Step<Scalar>& refit(const VectorView<Scalar>& values) {
    const Frame<Scalar> frame = reader_.read(values, nullptr, first_.frame);
    step_.reserve(joined_.channels(), joined_.rank());
    copy_findings(first_, step_);
    if (first_.status == Status::undetermined || !splitter_.start_from_support(joined_, frame, step_)) {
      return separate_again(values);
    }
    splitter_.finish(joined_, frame, step_);
    step_.status = first_.status;
    return step_;
  }

  const Step<Scalar>& better_of_two(const VectorView<Scalar>& frame) {
    if (!changed_) return first_;
    const Vector<Scalar>& scale = tracker_->model().scale;
    const auto misfit = [&](const Step<Scalar>& step) {
      Vector<Scalar> errors = (frame - step.low_rank).cwiseQuotient(scale);
      errors = errors.cwiseMax(-detail::largest_safe<Scalar>).cwiseMin(detail::largest_safe<Scalar>);
      for (const Index channel : step.missing) errors[channel] = 0;
      return detail::robust_scale<Scalar>(errors, detail::count(step.missing));
    };
    // The first answer also drew on the frames around it, so it stands unless the later model plainly fits better.
    return misfit(separate_again(frame)) < misfit(first_) / 2 ? step_ : first_;
  }

  const Step<Scalar>& separate_again(const VectorView<Scalar>& frame) {
    step_ = tracker_->separate(frame);
    step_.frame = first_.frame;
    step_.change_detected = first_.change_detected;
    step_.change_began = first_.change_began;
    step_.absorbed = first_.absorbed;
    return step_;
  }

  TrackerType* tracker_;
  HoldBack<TrackerType> online_;
  SmootherOptions options_;
  Store store_;
  std::deque<Held> held_;
  Held spare_;
  Step<Scalar> first_;     // The online answer for the frame being released.
  Model<Scalar> settled_;  // P_{j-1}: the model when the last update ended.
  Model<Scalar> joined_;
  bool changed_ = false;  // The model has changed since the oldest held frame, or is changing.
  bool prepared_ = false;
  FrameSplitter<Scalar> splitter_;
  detail::FrameReader<Scalar> reader_;
  Step<Scalar> step_;
};

}  // namespace reprocs
