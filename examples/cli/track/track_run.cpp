#include <cmath>
#include <filesystem>
#include <numeric>
#include <sstream>
#include <utility>

#include "examples/cli/messages.hpp"
#include "examples/cli/progress.hpp"
#include "examples/cli/report/findings.hpp"
#include "examples/cli/signals.hpp"
#include "results.hpp"
#include "state_file.hpp"
#include "track_options.hpp"

namespace reprocs::cli {
namespace {

Resumed start_afresh(const TrackOptions& options, const RowReader& reader) {
  TrackerSettings settings = options.tracker;
  settings.needs.hold_spikes = !reader.live() && !settings.needs.resumable;
  Resumed fresh;
  fresh.engine = make_engine(settings, detail::count(reader.layout().channel_names));
  fresh.state.method = settings.method;
  fresh.state.float32 = settings.float32;
  fresh.state.parameters = options.parameters;
  fresh.state.unseen.resize(reader.layout().channel_names.size());
  std::iota(fresh.state.unseen.begin(), fresh.state.unseen.end(), 0);
  return fresh;
}

/// A state that is written is fully trained, whatever outputs its run asked for.
Needs needs_of(const TrackOptions& options) {
  const bool saves = !options.state.empty() && !(options.tracker.freeze && std::filesystem::exists(options.state));
  return {.scores = saves || options.needs_scores(), .fills = saves || options.writes_fills(), .resumable = saves};
}

/// A signal ends the input early, which must not be reported as a fault of the input.
/// A stream that is stopped before its first row has no reader.
std::unique_ptr<RowReader> open_unless_stopped(InputFile& input, const ReadOptions& options) {
  try {
    return open_reader(input, options);
  } catch (const DataError&) {
    if (!stop_requested()) throw;
    if (!input.is_stream()) throw Interrupted();
    return nullptr;
  }
}

/// Moves rows from the reader through the monitor to the results, and saves the state at the right moments.
class TrackRun {
 public:
  TrackRun(const TrackOptions& options, RowReader& reader, Resumed start, bool resumed)
      : options_(options),
        reader_(reader),
        state_(std::move(start.state)),
        engine_(std::move(start.engine)),
        first_row_(engine_->rows()),
        saved_rows_(first_row_),
        results_(options, reader.layout(), *engine_, state_.unseen, {first_row_, reader.live(), resumed}) {
    state_.layout = reader.layout();
    if (!options.writes_rows() && !options.tracker.needs.scores) return;
    sink_ = [this](const auto& frame, const auto& result) { results_.take(frame, result); };
  }

  void read_all(InputFile& input) {
    if (reader_.live()) input.while_waiting([this] { save_if_due(); });
    for (Block block; !abandoned() && read(block);) {
      if (stop_requested() && !reader_.live()) break;
      if (sink_) results_.expect(block);
      const auto count = static_cast<Index>(block.rows);
      engine_->push(Eigen::Map<const Matrix<double>>(block.values.data(), engine_->channels(), count), sink_);
      if (reader_.live()) {
        results_.outputs().flush();
        if (!saves()) results_.outputs().keep();
        save_if_due();
      }
      progress_.update(rows(), input.fraction_read());
    }
    if (stop_requested() && !reader_.live()) throw Interrupted();
  }

  void finish() {
    const bool warming_up = !engine_->ready();
    if (warming_up && !saves()) {
      detail::require_training_frames(rows(), options_.tracker.train.value_or(options_.tracker.rank.value_or(0) + 1));
    }
    std::vector<Event> last_events;
    if (!warming_up) last_events = engine_->finish(sink_);
    // A file's state moves on last, so that a failed run can be repeated. A live stream cannot be repeated.
    std::optional<OutputFile> state_file;
    if (saves()) write_state(state_file.emplace(options_.state));
    if (saves() && reader_.live()) commit_state(*state_file);

    const bool can_wait = saves() && warming_up && options_.prints_summary();
    if (warming_up && !can_wait) last_events = engine_->finish(sink_);
    const FinalModel model = can_wait ? FinalModel{} : engine_->model();
    progress_.erase();
    if (!can_wait) results_.finish(model, last_events);
    results_.outputs().commit(saves());
    if (saves() && !reader_.live()) commit_state(*state_file);
    if (!results_.outputs().any_reader_gone()) say_goodbye(model, warming_up, can_wait);
  }

  /// After a failure. Rows that the state has not counted will be fed again, so the outputs must not hold them.
  /// With no state, only a line that was cut short goes.
  void take_back() {
    if (!saves() && !reader_.live()) return;
    const bool agree = results_.outputs().take_back();
    if (!saves() || !reader_.live()) return;
    note(concat(agree ? "the state and the outputs hold" : "the state holds", " the first ",
                count_of(saved_rows_ - first_row_, "row"), " of this input; resume with the rest"));
  }

 private:
  [[nodiscard]] bool saves() const { return options_.tracker.needs.resumable; }
  [[nodiscard]] FrameIndex rows() const { return engine_->rows() - first_row_; }

  /// A closed pipe ends a live run. A file is read to its end while anything else still needs it.
  bool abandoned() {
    const OutputSet& outputs = results_.outputs();
    return reader_.live() ? outputs.any_reader_gone() : outputs.all_readers_gone() && !saves();
  }

  bool read(Block& block) {
    try {
      return reader_.read(block);
    } catch (const DataError&) {
      if (reader_.live()) save();
      if (stop_requested() && !reader_.live()) throw Interrupted();
      throw;
    }
  }

  void save_if_due() {
    if (progress_.seconds() >= saved_at_ + options_.save_every) save();
  }

  /// Offline, the results lag behind the tracker until the end, so only then is there a state to save.
  void save() {
    if (!saves() || options_.tracker.offline || engine_->rows() == saved_rows_) return;
    OutputFile file(options_.state);
    write_state(file);
    commit_state(file);
  }

  /// The outputs reach the disk first, so that the state never counts rows that a power cut has taken from them.
  void commit_state(OutputFile& file) {
    results_.outputs().sync();
    file.commit(true);
    results_.outputs().keep();
    saved_rows_ = engine_->rows();
    saved_at_ = progress_.seconds();
  }

  void write_state(OutputFile& file) const {
    std::ostringstream bytes;
    reprocs::save(state_, bytes);
    engine_->save(bytes);
    file.write(bytes.view());
    file.flush();
  }

  void say_goodbye(const FinalModel& model, bool warming_up, bool unanswered) const {
    const std::string size = concat(count_of(rows(), "row"), " of ", count_of(engine_->channels(), "channel"));
    if (unanswered) {
      note(size + " saved; the tracker is still warming up");
      return;
    }
    if (warming_up) note("the input ended during the warm-up, so the results rest on few rows");
    if (!options_.prints_summary()) {
      for (const std::string& caveat : caveats(engine_->tally(), model)) note(caveat);
    }
    note(concat(size, " in ", std::round(100 * progress_.seconds()) / 100, " s: rank ", model.basis.cols(), ", ",
                count_of(engine_->tally().changes, "change"),
                options_.needs_scores() ? ", " + count_of(engine_->summary().events.incidents, "incident") : ""));
  }

  const TrackOptions& options_;
  RowReader& reader_;
  RunState state_;
  std::unique_ptr<Engine> engine_;
  FrameIndex first_row_;
  FrameIndex saved_rows_;
  Results results_;
  ResultSink sink_;
  ProgressLine progress_{"row"};
  double saved_at_ = 0;
};

}  // namespace

void run_track(TrackOptions options) {
  options.tracker.needs = needs_of(options);
  std::optional<StateLock> lock;
  if (options.tracker.needs.resumable) lock.emplace(options.state);
  std::optional<Resumed> resumed = read_state_file(options);
  if (resumed) {
    options.read.saved = resumed->state.layout;
    options.tracker.float32 = resumed->state.float32;
  }
  InputFile input(options.input);
  const std::unique_ptr<RowReader> reader = open_unless_stopped(input, options.read);
  if (!reader) return note("stopped before the first row");
  TrackRun run(options, *reader, resumed ? std::move(*resumed) : start_afresh(options, *reader), resumed.has_value());
  try {
    run.read_all(input);
    run.finish();
  } catch (const std::exception&) {
    run.take_back();
    throw;
  }
}

}  // namespace reprocs::cli
