#include "engine.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include <reprocs/io/command_state.hpp>
#include <reprocs/monitor/offline_monitor.hpp>
#include <reprocs/trackers/by_name.hpp>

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
  to.kept = from.kept;
  to.noise = from.noise;
  to.score = from.score;
  to.status = from.status;
  to.frame = from.frame;
  to.change_detected = from.change_detected;
  to.change_began = from.change_began;
  to.absorbed = from.absorbed;
}

void widen(const MonitorResult<float>& from, MonitorResult<double>& to) {
  to.row = from.row;
  to.filled = from.filled.cast<double>();
  to.cleaned = from.cleaned.cast<double>();
  to.uncertainty = from.uncertainty.cast<double>();
  to.score = from.score;
  to.threshold = from.threshold;
  to.events = from.events;
  widen(from.step, to.step);
}

/// Passes results on in double.
template <class Scalar>
MonitorSink<Scalar> relay_to(const ResultSink& sink) {
  if constexpr (std::is_same_v<Scalar, double>) {
    return sink;
  } else {
    if (!sink) return {};
    return [&sink, wide = MonitorResult<double>()](const VectorView<float>& row,
                                                   const MonitorResult<float>& result) mutable {
      widen(result, wide);
      sink(row.cast<double>(), wide);
    };
  }
}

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
using MonitorOver = Monitor<typename TrackerType::Scalar, TrackerType>;

template <class TrackerType>
class MonitorEngine final : public Engine {
 public:
  using Scalar = typename TrackerType::Scalar;

  MonitorEngine(MonitorOver<TrackerType> monitor, const TrackerSettings& settings) : monitor_(std::move(monitor)) {
    monitor_.set_threads(settings.threads);
    monitor_.freeze(settings.freeze);
    if (settings.offline) offline_.emplace(monitor_, OfflineOptions{.teach_streaming = settings.needs.resumable});
  }

  void push(const MatrixView<double>& frames, const ResultSink& sink) override {
    if constexpr (std::is_same_v<Scalar, double>) {
      feed(frames, sink);
    } else {
      narrow(frames, rows(), narrowed_);
      feed(narrowed_, relay_to<Scalar>(sink));
    }
  }

  std::vector<Event> finish(const ResultSink& sink) override {
    return offline_ ? offline_->finish(relay_to<Scalar>(sink)) : monitor_.finish(relay_to<Scalar>(sink));
  }

  void save(std::ostream& stream) const override { reprocs::save(monitor_, stream); }

  [[nodiscard]] bool ready() const override { return monitor_.ready(); }
  [[nodiscard]] Index channels() const override { return monitor_.channels(); }
  [[nodiscard]] Index rows() const override { return monitor_.rows(); }
  [[nodiscard]] const Tally& tally() const override { return monitor_.tally(); }
  [[nodiscard]] Summary summary() const override { return monitor_.summary(); }

  [[nodiscard]] FinalModel model() const override {
    std::optional<TrackerType> early;
    if (!ready()) early.emplace(monitor_.tracker()).start_now();
    const TrackerType& tracker = early ? *early : monitor_.tracker();
    return {tracker.basis().template cast<double>(), tracker.model().variances.cwiseSqrt(), tracker.model().noise,
            rank_limit(tracker)};
  }

 private:
  static std::string rank_limit(const TrackerType& tracker) {
    if (std::is_same_v<TrackerType, Norst<Scalar>>) return "--rank raises it";
    const bool for_lack_of_channels = std::is_same_v<TrackerType, Adaptive<Scalar>> &&
                                      tracker.model().rank() >= detail::identifiable_rank(tracker.channels());
    return for_lack_of_channels ? concat("with ", tracker.channels(), " channels, more would hide the outliers")
                                : "--max-rank raises it";
  }

  void feed(const MatrixView<Scalar>& frames, const MonitorSink<Scalar>& sink) {
    offline_ ? offline_->push(frames, sink) : monitor_.push(frames, sink);
  }

  MonitorOver<TrackerType> monitor_;
  std::optional<OfflineMonitor<MonitorOver<TrackerType>>> offline_;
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

MonitorOptions monitor_options(const TrackerSettings& settings) {
  const MonitorOptions defaults;
  return {.sensitivity = settings.sensitivity.value_or(defaults.sensitivity),
          .patience = settings.patience.value_or(defaults.patience),
          .period = settings.period,
          .hold_spikes = settings.needs.hold_spikes,
          .scores = settings.needs.scores,
          .fills = settings.needs.fills};
}

/// A frozen run judges a recording of its own. Any other goes on with the stream.
template <class MonitorType>
void prepare_to_resume(MonitorType& monitor, const TrackerSettings& settings) {
  if (!settings.freeze) return monitor.restart_summary();
  if (!monitor.ready() || (!monitor.trained() && (settings.needs.scores || settings.needs.fills))) {
    throw InvalidState(
        "it has no trained score, and --freeze learns none; run it on normal rows without --freeze first");
  }
  monitor.limit_to(settings.needs.scores, settings.needs.fills);
  monitor.start_over();
}

template <class Make>
std::unique_ptr<Engine> engine_of(const std::string& method, bool float32, const Make& make) {
  return float32 ? visit_method<float>(method, make) : visit_method<double>(method, make);
}

}  // namespace

std::unique_ptr<Engine> make_engine(const TrackerSettings& settings, Index channels) {
  const auto make = [&]<class TrackerType>(std::type_identity<TrackerType> /*kind*/) -> std::unique_ptr<Engine> {
    TrackerType tracker(channels, options_for(settings, std::type_identity<typename TrackerType::Options>()));
    return std::make_unique<MonitorEngine<TrackerType>>(
        MonitorOver<TrackerType>(std::move(tracker), monitor_options(settings)), settings);
  };
  return engine_of(settings.method, settings.float32, make);
}

std::unique_ptr<Engine> load_engine(const TrackerSettings& settings, const CommandState& state, std::istream& stream) {
  if (std::find(method_names.begin(), method_names.end(), state.method) == method_names.end()) {
    throw InvalidState(concat("there is no method ", in_quotes(state.method)));
  }
  const auto load = [&]<class TrackerType>(std::type_identity<TrackerType> /*kind*/) -> std::unique_ptr<Engine> {
    auto monitor = load_monitor<MonitorOver<TrackerType>>(state, stream);
    prepare_to_resume(monitor, settings);
    return std::make_unique<MonitorEngine<TrackerType>>(std::move(monitor), settings);
  };
  return engine_of(state.method, state.float32, load);
}

}  // namespace reprocs::cli
