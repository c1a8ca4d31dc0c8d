#include "engine.hpp"

#include <cmath>
#include <type_traits>
#include <utility>

#include <reprocs/instances.hpp>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

void widen(const Step<float>& from, Step<double>& to) {
  to.low_rank = from.low_rank.cast<double>();
  to.sparse = from.sparse.cast<double>();
  to.cleaned = from.cleaned.cast<double>();
  to.coefficients = from.coefficients.cast<double>();
  to.residual = from.residual.cast<double>();
  to.support = from.support;
  to.missing = from.missing;
  to.noise = from.noise;
  to.score = from.score;
  to.status = from.status;
  to.frame = from.frame;
  to.change_detected = from.change_detected;
  to.change_began = from.change_began;
  to.absorbed = from.absorbed;
}

/// Passes a tracker's results on in double, and counts them.
class Relay {
 public:
  void send_to(const StepSink& sink) { sink_ = &sink; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  template <class Scalar>
  void operator()(const VectorView<Scalar>& frame, const Step<Scalar>& step) {
    tally_.changes += step.change_detected ? 1 : 0;
    tally_.undetermined += step.status == Status::undetermined ? 1 : 0;
    tally_.last_status = step.status;
    if (!*sink_) return;
    if constexpr (std::is_same_v<Scalar, double>) {
      (*sink_)(frame, step);
    } else {
      frame_ = frame.template cast<double>();
      widen(step, step_);
      (*sink_)(frame_, step_);
    }
  }

 private:
  const StepSink* sink_ = nullptr;
  Tally tally_;
  Vector<double> frame_;
  Step<double> step_;
};

void narrow(const MatrixView<double>& frames, FrameIndex first, Matrix<float>& narrowed) {
  narrowed = frames.cast<float>();
  if (all_finite(narrowed.data(), narrowed.size())) return;
  for (Index i = 0; i < narrowed.size(); ++i) {
    const Index row = i / narrowed.rows();
    if (!std::isinf(narrowed.data()[i])) continue;
    throw DataError("row ", first + row, " holds ", frames(i % narrowed.rows(), row),
                    ", which is too large for --float32");
  }
}

template <class TrackerType>
class TrackerEngine final : public Engine {
 public:
  TrackerEngine(TrackerType tracker, const TrackerSettings& settings)
      : tracker_(std::move(tracker)), online_(tracker_) {
    tracker_.set_threads(settings.threads);
    tracker_.freeze(settings.freeze);
    if (settings.offline) offline_.emplace(tracker_);
  }

  void push(const MatrixView<double>& frames, const StepSink& sink) override {
    relay_.send_to(sink);
    if constexpr (std::is_same_v<typename TrackerType::Scalar, double>) {
      feed(frames);
    } else {
      narrow(frames, tracker_.frames(), narrowed_);
      feed(narrowed_);
    }
  }

  void finish(const StepSink& sink) override {
    relay_.send_to(sink);
    offline_ ? offline_->finish(relay_) : online_.finish(relay_);
  }

  void save(std::ostream& stream) const override { reprocs::save(tracker_, stream); }

  [[nodiscard]] bool ready() const override { return tracker_.ready(); }
  [[nodiscard]] Index channels() const override { return tracker_.channels(); }
  [[nodiscard]] FrameIndex frames() const override { return tracker_.frames(); }
  [[nodiscard]] const Tally& tally() const override { return relay_.tally(); }

  [[nodiscard]] FinalModel model() const override {
    std::optional<TrackerType> early;
    if (!tracker_.ready()) early.emplace(tracker_).start_now();
    const TrackerType& tracker = early ? *early : tracker_;
    return {tracker.basis().template cast<double>(), tracker.model().variances.cwiseSqrt(), tracker.model().noise};
  }

 private:
  void feed(const MatrixView<typename TrackerType::Scalar>& frames) {
    offline_ ? offline_->push(frames, relay_) : online_.push(frames, relay_);
  }

  TrackerType tracker_;
  HoldBack<TrackerType> online_;
  std::optional<Smoother<TrackerType>> offline_;
  Relay relay_;
  Matrix<float> narrowed_;
};

PaperOptions options_for(const TrackerSettings& settings, std::type_identity<PaperOptions> /*kind*/) {
  return {.rank = settings.rank,
          .train = settings.train,
          .window = settings.window,
          .steps = settings.steps,
          .threshold = settings.threshold,
          .noise_bound = settings.noise_bound,
          .max_rank = settings.max_rank,
          .threads = settings.threads};
}

AdaptiveOptions options_for(const TrackerSettings& settings, std::type_identity<AdaptiveOptions> /*kind*/) {
  const AdaptiveOptions defaults;
  return {.sensitivity = settings.sensitivity.value_or(defaults.sensitivity),
          .memory = settings.memory,
          .max_rank = settings.max_rank.value_or(defaults.max_rank),
          .patience = settings.patience.value_or(defaults.patience),
          .threads = settings.threads};
}

/// Loads the tracker if there is a stream, and otherwise starts one.
template <class TrackerType>
std::unique_ptr<Engine> engine_of(const TrackerSettings& settings, Index channels, std::istream* saved) {
  const std::type_identity<typename TrackerType::Options> kind;
  return std::make_unique<TrackerEngine<TrackerType>>(
      saved != nullptr ? load<TrackerType>(*saved) : TrackerType(channels, options_for(settings, kind)), settings);
}

template <class Scalar>
std::unique_ptr<Engine> engine_in(const TrackerSettings& settings, Index channels, std::istream* saved) {
  if (settings.method == "adaptive") return engine_of<Adaptive<Scalar>>(settings, channels, saved);
  if (settings.method == "norst") return engine_of<Norst<Scalar>>(settings, channels, saved);
  if (settings.method == "reprocs") return engine_of<Reprocs<Scalar>>(settings, channels, saved);
  if (settings.method == "reprocs-cpca") return engine_of<ReprocsCpca<Scalar>>(settings, channels, saved);
  if (settings.method == "s-reprocs") return engine_of<SimpleReprocs<Scalar>>(settings, channels, saved);
  throw DataError("there is no method ", in_quotes(settings.method));
}

}  // namespace

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names{"adaptive", "norst", "reprocs", "reprocs-cpca", "s-reprocs"};
  return names;
}

std::unique_ptr<Engine> make_engine(const TrackerSettings& settings, Index channels) {
  return (settings.float32 ? engine_in<float> : engine_in<double>)(settings, channels, nullptr);
}

std::unique_ptr<Engine> load_engine(const TrackerSettings& settings, std::istream& stream) {
  return (settings.float32 ? engine_in<float> : engine_in<double>)(settings, 0, &stream);
}

}  // namespace reprocs::cli
