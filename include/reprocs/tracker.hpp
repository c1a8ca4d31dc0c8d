#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <reprocs/core/frame_reader.hpp>
#include <reprocs/core/policies.hpp>
#include <reprocs/core/tracker_options.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs {

/// Robust subspace tracking: splits each frame against the model, and at the end of each window either looks for a
/// change or takes one step of the update that follows one. The policies say how.
template <RecoveryPolicy Recovery, DetectorPolicy Detector, UpdatePolicy Update,
          StartPolicy Start = GivenModel<typename Recovery::Scalar, ModelOf<Recovery>>>
class Tracker {
 public:
  using Scalar = typename Recovery::Scalar;
  using ModelType = ModelOf<Recovery>;
  using StepType = StepOf<Recovery>;
  using Policies = std::tuple<Recovery, Detector, Update, Start>;
  static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>, "the scalar must be float or double");
  static_assert(std::is_same_v<Scalar, typename Detector::Scalar> && std::is_same_v<Scalar, typename Update::Scalar> &&
                    std::is_same_v<Scalar, typename Start::Scalar>,
                "the policies must share one scalar");
  static_assert(UpdateSuitsStart<Update, Start>, "this start estimates a mean, and this update cannot follow one");
  static_assert(!TidyingUpdate<Update>, "this update cannot follow a change; put one that can before it, with Then");

  /// A tracker of no channels, to load a saved state into.
  Tracker() = default;

  /// Starts from a given model, whose basis must be orthonormal.
  explicit Tracker(ModelType model, const TrackerOptions& options = {}, Recovery recovery = {}, Detector detector = {},
                   Update update = {})
      : Tracker(model.channels(), options, std::move(recovery), std::move(detector), std::move(update), Start{}, 0) {
    adopt(std::move(model));
  }

  /// Learns its first model from the first `start.frames()` frames pushed.
  Tracker(Index channels, const Start& start, const TrackerOptions& options = {}, Recovery recovery = {},
          Detector detector = {}, Update update = {})
      : Tracker(channels, options, std::move(recovery), std::move(detector), std::move(update), start, start.frames()) {
    if (start.frames() == 0) start_now();
  }

  /// Splits the next frame and learns from it. NaN marks a missing entry. The result is valid until the next call.
  const StepType& push(const VectorView<Scalar>& frame) { return process(read(frame, nullptr)); }

  /// The same, with the entries flagged in `missing` ignored, whatever they hold.
  const StepType& push(const VectorView<Scalar>& frame, const Mask& missing) { return process(read(frame, &missing)); }

  /// Pushes each column and calls sink(column, step). The results are those of push(), up to rounding; a basis that is
  /// larger than the cache is read once for many frames.
  template <class Sink>
  void push_block(const MatrixView<Scalar>& frames, Sink&& sink) {
    detail::require_channels(frames.rows(), channels());
    if (step_.holds(frames.data())) return push_block(Matrix<Scalar>(frames), std::forward<Sink>(sink));
    const bool complete = detail::check_frames<Scalar>(frames, next_frame_, model_.threads);
    for (Index t = 0; t < frames.cols();) {
      const Index run = std::min({frames.cols() - t, ready() ? window_.length() - window_.size() : 1, longest_run});
      if constexpr (AnticipatingRecovery<Recovery>) {
        if (ready()) recovery_.anticipate(model_, frames.middleCols(t, run));
      }
      for (Index position = 0; position < run; ++position, ++t) {
        const VectorView<Scalar> column = frames.col(t);
        Frame<Scalar> frame = complete ? reader_.complete(column.data()) : reader_.read(column, nullptr, next_frame_);
        frame.position = position;
        sink(column, process(frame));
      }
    }
  }

  /// Splits a frame without learning from it or counting it.
  const StepType& separate(const VectorView<Scalar>& frame) { return split(read(frame, nullptr)); }
  const StepType& separate(const VectorView<Scalar>& frame, const Mask& missing) {
    return split(read(frame, &missing));
  }

  /// Ends the warm-up early, with the frames seen so far.
  void start_now() {
    if (ready()) return;
    detail::require_training_frames(window_.history().size(), std::min<Index>(start_.frames(), 1));
    adopt(start_.learn(window_.history(), model_.threads));
  }

  /// While frozen, push() splits and counts frames but learns nothing and reports no change.
  void freeze(bool frozen = true) { frozen_ = frozen; }

  /// A loaded tracker starts with one thread, whatever it was saved with.
  void set_threads(int threads) {
    detail::require_between("threads", threads, 1, max_threads);
    model_.threads = threads;
    prepare();
  }

  [[nodiscard]] bool frozen() const { return frozen_; }
  [[nodiscard]] bool ready() const { return phase_ != Phase::warming_up; }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] Index channels() const { return model_.channels(); }
  [[nodiscard]] Index rank() const { return model_.rank(); }
  [[nodiscard]] FrameIndex frames() const { return next_frame_; }  ///< The number that the next frame will get.
  [[nodiscard]] const TrackerOptions& options() const { return options_; }
  [[nodiscard]] const ModelType& model() const { return model_; }
  [[nodiscard]] const Window<Scalar>& window() const { return window_; }
  [[nodiscard]] const Recovery& recovery() const { return recovery_; }
  [[nodiscard]] const Detector& detector() const { return detector_; }
  [[nodiscard]] const Update& update() const { return update_; }
  [[nodiscard]] Recovery& recovery() { return recovery_; }
  [[nodiscard]] Detector& detector() { return detector_; }
  [[nodiscard]] Update& update() { return update_; }

  /// An orthonormal basis of the subspace, in the input's units.
  [[nodiscard]] Matrix<Scalar> basis() const {
    if ((model_.scale.array() == 1).all()) return model_.basis;
    Matrix<Scalar> directions = model_.scale.asDiagonal() * model_.basis;
    orthonormalize(directions);
    return directions;
  }

  static std::string kind() {
    return detail::text(std::is_same_v<Scalar, float> ? "float " : "double ", Recovery::kind(), "/", Detector::kind(),
                        "/", Update::kind(), "/", Start::kind());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("phase", phase_);
    archive("frozen", frozen_);
    archive("next_frame", next_frame_);
    archive("model", model_);
    archive("window", window_);
    archive("recovery", recovery_);
    archive("detector", detector_);
    archive("update", update_);
    archive("start", start_);
    const History<Scalar>& history = window_.history();
    archive.expect(phase_ <= Phase::refining && next_frame_ >= 0 && next_frame_ < (FrameIndex{3} << 61U), "the phase");
    archive.expect(channels() > 0 && window_.channels() == channels() && window_.coefficients().rows() == rank() &&
                       (ready() ? window_.length() > 0 && history.capacity() == options_.history
                                : history.capacity() > 0 && history.capacity() == start_.frames()),
                   "the window's size");
    if constexpr (Archive::loading && DemandingUpdate<Update>) {
      if (ready()) update_.require(0, window_.length(), options_.history);
    }
    if constexpr (Archive::loading) model_.complete_units();
    if constexpr (Archive::loading) prepare();
  }

 private:
  static constexpr Index longest_run = 32;

  Tracker(Index channels, const TrackerOptions& options, Recovery recovery, Detector detector, Update update,
          Start start, Index training_frames)
      : options_(options),
        recovery_(std::move(recovery)),
        detector_(std::move(detector)),
        update_(std::move(update)),
        start_(std::move(start)),
        next_frame_(options.first_frame) {
    if (channels < 1) throw InvalidOption(detail::text("channels is ", channels, ", but must be at least 1"));
    options.validate();
    model_.basis.resize(channels, 0);
    window_ = WindowOf<Recovery>(channels, 0, training_frames);
    set_threads(options.threads);
  }

  /// A caller may hand back a part of the last step, which the split is about to overwrite.
  Frame<Scalar> read(const VectorView<Scalar>& frame, const Mask* missing) {
    if (!step_.holds(frame.data())) return reader_.read(frame, missing, next_frame_);
    handed_back_ = frame;
    return reader_.read(handed_back_, missing, next_frame_);
  }

  const StepType& process(Frame<Scalar> frame) {
    frame.follows = true;
    split(frame);
    if (!ready()) {
      warm_up(frame);
    } else if (!frozen_) {
      if constexpr (ScheduledDetector<Detector>) {
        if (detector_.changes_at(next_frame_)) restart_at_known_change();
      }
      recovery_.remember(model_, step_);
      window_.append(frame, step_, model_.threads);
      if (window_.full()) close_window();
    } else if constexpr (TemporalRecovery<Recovery>) {
      recovery_.follow(model_, step_);
    }
    ++next_frame_;
    return step_;
  }

  const StepType& split(const Frame<Scalar>& frame) {
    step_.reserve(channels(), rank());
    step_.frame = next_frame_;
    step_.missing = frame.missing;
    step_.change_detected = false;
    step_.absorbed.clear();
    if (ready()) {
      recovery_.recover(model_, frame, step_);
      if (step_.status == Status::ok && rank() == 0) step_.status = Status::no_structure;
      if (step_.status == Status::ok && model_.rank_capped) step_.status = Status::rank_capped;
    } else {
      step_.low_rank = step_.cleaned = frame.values;
    }
    return step_;
  }

  void close_window() {
    if (!model_.measured()) {
      detail::measure_model(model_, window_);
      recovery_.prepare(model_);
    }
    window_.set_latest(step_);
    try {
      if (learn_from_window()) recovery_.prepare(model_);
    } catch (...) {  // A policy that throws costs this window, and no more.
      window_.restart(rank());
      recovery_.prepare(model_);
      throw;
    }
    window_.restart(rank());
  }

  /// The phase machine. Returns whether the model may have changed.
  bool learn_from_window() {
    if (phase_ != Phase::updating) {
      if (const std::optional<Change> change = detector_.inspect(model_, window_)) {
        report(*change);
        begin_update(*change);
        return true;
      }
    }
    if (phase_ == Phase::detecting) {
      News news;
      const bool altered = update_.rest(model_, window_, news);
      if (news.change) report(*news.change);
      detail::unite(IndexList(step_.absorbed), news.absorbed, step_.absorbed);
      return altered;
    }
    const Progress progress = update_.advance(model_, window_);
    phase_ = progress == Progress::more       ? Phase::updating
             : progress == Progress::refining ? Phase::refining
                                              : Phase::detecting;
    return true;
  }

  void report(const Change& change) {
    step_.change_detected = true;
    step_.change_began = change.began;
  }

  void begin_update(const Change& change) {
    window_.set_latest(step_);
    update_.begin(model_, window_, change);
    phase_ = Phase::updating;
  }

  void restart_at_known_change() {
    report({next_frame_});
    window_.restart(rank());
    begin_update({next_frame_});
  }

  void warm_up(const Frame<Scalar>& frame) {
    window_.history().append(frame, step_);
    if (window_.history().size() < window_.history().capacity()) return;
    try {
      start_now();
    } catch (...) {
      if (!ready()) window_.history().drop_newest();  // A push that throws leaves no trace.
      throw;
    }
  }

  void adopt(ModelType model) {
    if (!model.flaw().empty()) throw InvalidInput(detail::text("the sizes disagree in ", model.flaw()));
    const Index length = options_.window_for(model.channels(), model.rank());
    if constexpr (DemandingUpdate<Update>) update_.require(model.rank(), length, options_.history);
    model.complete_units();
    model.threads = model_.threads;
    if constexpr (TemporalRecovery<Recovery>) recovery_.train(model, window_.history());
    WindowOf<Recovery> window(model.channels(), length, 0);
    const bool reusable = window_.history().capacity() == options_.history;
    window.history() = reusable ? std::move(window_.history()) : History<Scalar>(model.channels(), options_.history);
    model_ = std::move(model);
    window_ = std::move(window);
    window_.restart(rank());
    phase_ = Phase::detecting;
    if (options_.start_updating) begin_update({next_frame_});
    prepare();
  }

  void prepare() {
    reader_.prepare(channels(), model_.threads);
    if (ready()) recovery_.prepare(model_);
  }

  TrackerOptions options_;
  Recovery recovery_;
  Detector detector_;
  Update update_;
  Start start_;
  ModelType model_;
  WindowOf<Recovery> window_;
  Phase phase_ = Phase::warming_up;
  bool frozen_ = false;
  FrameIndex next_frame_ = 0;
  detail::FrameReader<Scalar> reader_;
  Vector<Scalar> handed_back_;
  StepType step_;
};

}  // namespace reprocs
