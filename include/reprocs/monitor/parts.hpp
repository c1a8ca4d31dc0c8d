#pragma once

#include <limits>
#include <optional>
#include <vector>

#include <reprocs/monitor/alarms/watch.hpp>
#include <reprocs/monitor/analysis.hpp>
#include <reprocs/monitor/filling/offline_filler.hpp>
#include <reprocs/monitor/filling/streaming_filler.hpp>
#include <reprocs/monitor/summarizer.hpp>

namespace reprocs::detail {

/// What a monitor does with each row, once the tracker has split it.
class Parts {
 public:
  Parts() = default;
  Parts(Index channels, const MonitorOptions& options) : channels_(channels), options_(options), summarizer_(channels) {
    if (options.scores || options.fills) watch_.emplace(channels, options);
    if (options.fills) filler_.emplace(channels, options);
  }

  /// `verdict` comes with no events. `fill` is never set unless the options ask for fills.
  void push(const Evidence& row, bool fill, Verdict& verdict) {
    if (fill) filler_->push(row, watch_->level(), verdict.estimates, verdict.errors);
    if (!options_.scores && !options_.fills) return;
    // The watch decides what the long memory learns, so the fills need it too.
    const double score = watch_->push(row, verdict.events);
    if (!options_.scores) return verdict.events.clear();
    verdict.score = score;
    verdict.threshold = watch_->threshold();
    summarizer_.push(row, verdict.score);
    summarizer_.count(verdict.events);
  }

  /// `events` comes empty.
  void finish(std::vector<Event>& events) {
    if (!options_.scores) return;
    watch_->finish(events);
    summarizer_.count(events);
  }

  void push_offline(const Evidence& row, const FillSink& sink) {
    if (!offline_filler_) offline_filler_.emplace(channels_, options_);
    offline_filler_->push(row, watch_->level(), sink);
  }

  void finish_offline(const FillSink& sink) {
    if (offline_filler_) offline_filler_->finish(watch_->level(), sink);
  }

  [[nodiscard]] Index waiting_offline() const { return offline_filler_ ? offline_filler_->waiting() : 0; }

  void start_over() {
    if (watch_) watch_->start_over();
    if (filler_) filler_->start_over();
    offline_filler_.reset();
    summarizer_ = Summarizer(channels_);
  }

  /// The options differ from the present ones only by turning scores or fills off.
  void limit_to(const MonitorOptions& options) {
    options_ = options;
    if (options.fills) return;
    filler_.reset();
    offline_filler_.reset();
  }

  [[nodiscard]] bool trained() const { return watch_ && watch_->trained(); }
  [[nodiscard]] Summarizer& summarizer() { return summarizer_; }

  /// It loads over parts that were just made for the tracker's channels and the saved options.
  template <class Archive>
  void serialize(Archive& archive) {
    if (options_.scores || options_.fills) archive("watch", *watch_);
    if (options_.fills) archive("filler", *filler_);
    if (options_.fills) archive("offline_filler", offline_filler_);
    archive("summarizer", summarizer_);
    const auto fits = [this](const auto& part) { return !part || part->channels() == channels_; };
    archive.expect(fits(watch_) && fits(filler_) && fits(offline_filler_) && summarizer_.channels() == channels_,
                   "the monitor's channels");
  }

 private:
  Index channels_ = 0;
  MonitorOptions options_;
  std::optional<Watch> watch_;
  std::optional<StreamingFiller> filler_;
  std::optional<OfflineFiller> offline_filler_;
  Summarizer summarizer_;
};

}  // namespace reprocs::detail
