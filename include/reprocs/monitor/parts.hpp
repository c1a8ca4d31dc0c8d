#pragma once

#include <limits>
#include <optional>
#include <vector>

#include <reprocs/monitor/analysis.hpp>
#include <reprocs/monitor/anomaly_scorer.hpp>
#include <reprocs/monitor/event_detector.hpp>
#include <reprocs/monitor/gap_filler.hpp>
#include <reprocs/monitor/offline_gap_filler.hpp>
#include <reprocs/monitor/summarizer.hpp>

namespace reprocs::detail {

/// What a monitor does with each row, once the tracker has split it.
class Parts {
 public:
  Parts() = default;
  Parts(Index channels, const MonitorOptions& options) : channels_(channels), options_(options), summarizer_(channels) {
    if (options.scores) scorer_.emplace(channels, options);
    if (options.scores) detector_.emplace(channels, options);
    if (options.fills) filler_.emplace(channels);
  }

  /// `verdict` comes with no events. `fill` is never set unless the options ask for fills.
  void push(const Evidence& row, bool fill, Verdict& verdict) {
    if (fill) filler_->push(row, verdict.estimates, verdict.errors);
    if (!options_.scores) return;
    verdict.score = scorer_->push(row);
    verdict.events = detector_->push(row);
    summarizer_.push(row, verdict.score);
    summarizer_.count(verdict.events);
  }

  /// `events` comes empty.
  void finish(std::vector<Event>& events) {
    if (!options_.scores) return;
    events = detector_->finish();
    summarizer_.count(events);
  }

  void push_offline(const Evidence& row, const FillSink& sink) {
    if (!offline_filler_) offline_filler_.emplace(channels_);
    offline_filler_->push(row, sink);
  }

  void finish_offline(const FillSink& sink) {
    if (offline_filler_) offline_filler_->finish(sink);
  }

  [[nodiscard]] Index waiting_offline() const { return offline_filler_ ? offline_filler_->waiting() : 0; }

  void start_over() {
    if (detector_) detector_->start_over();
    offline_filler_.reset();
    summarizer_ = Summarizer(channels_);
  }

  /// The options differ from the present ones only by turning scores or fills off.
  void limit_to(const MonitorOptions& options) {
    options_ = options;
    if (!options.fills) filler_.reset();
  }

  [[nodiscard]] bool trained() const { return scorer_ && scorer_->trained(); }
  [[nodiscard]] Summarizer& summarizer() { return summarizer_; }

  /// It loads over parts that were just made for the tracker's channels and the saved options.
  template <class Archive>
  void serialize(Archive& archive) {
    if (options_.scores) archive("scorer", *scorer_);
    if (options_.scores) archive("detector", *detector_);
    if (options_.fills) archive("filler", *filler_);
    archive("offline_filler", offline_filler_);
    archive("summarizer", summarizer_);
    const auto fits = [this](const auto& part) { return !part || part->channels() == channels_; };
    archive.expect(fits(scorer_) && fits(detector_) && fits(filler_) && fits(offline_filler_) &&
                       summarizer_.channels() == channels_,
                   "the monitor's channels");
  }

 private:
  Index channels_ = 0;
  MonitorOptions options_;
  std::optional<AnomalyScorer> scorer_;
  std::optional<EventDetector> detector_;
  std::optional<GapFiller> filler_;
  std::optional<OfflineGapFiller> offline_filler_;
  Summarizer summarizer_;
};

}  // namespace reprocs::detail
