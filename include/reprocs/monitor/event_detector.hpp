#pragma once

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/fault_watch.hpp>
#include <reprocs/monitor/options.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// Turns a tracker's flags into the few events that a person wants to hear of.
class EventDetector {
 public:
  EventDetector() = default;
  EventDetector(Index channels, const MonitorOptions& options)
      : watches_(static_cast<std::size_t>(detail::checked_channels(channels))),
        least_sigmas_(detail::sigmas_for(options.sensitivity)),
        hold_(options.hold_spikes) {}

  /// No event comes more than this many rows after its `row`.
  static constexpr Index max_delay() { return detail::FaultWatch::lasting; }

  /// The events now due, in the order of their rows; valid until the next call.
  const std::vector<Event>& push(const Evidence& row) {
    evidence_ = row;
    row_ = row.row;
    if (evidence_.optimism > 0) watch_channels();
    for (const Index channel : row.absorbed) accept(channel);
    if (row.changed) {
      held_.push_back({EventType::subspace_change, row_, row.change_began, 0, {}});
    }
    ++row_;
    return release(hold_ ? row_ - max_delay() : row_);
  }

  /// The events still held.
  const std::vector<Event>& finish() { return release(row_); }

  [[nodiscard]] Index channels() const { return count(watches_); }

  void start_over() {
    for (FaultWatch& state : watches_) state.accept();
    held_.clear();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("watches", watches_);
    archive("caution", caution_);
    archive("held", held_);
    archive("least_sigmas", least_sigmas_);
    archive("row", row_);
    archive("hold", hold_);
  }

 private:
  static constexpr Index most_listed = 10;

  [[nodiscard]] Reading reading(Index channel) const {
    const double expected = evidence_.fit[channel];
    const double value = evidence_.observed(channel) ? evidence_.values[channel] : expected;
    return {channel, value, expected, detail::at(watches_, channel).sigmas(value - expected)};
  }

  void watch_channels() {
    bool marginal = false;
    for (Index channel = 0; channel < detail::count(watches_); ++channel) {
      if (evidence_.observed(channel)) marginal = watch(channel) || marginal;
    }
    // Alerts that only just pass are the sign of heavy tails rather than of faults, so they raise the threshold. It
    // sinks back between them, and balances at one in 100 rows. Outliers that stand well clear leave it alone.
    caution_ = std::clamp(caution_ * (marginal ? 1.05 : 1 - 0.05 / 100), 1.0, 2.0);
  }

  /// Returns whether the channel has just passed its threshold, and only just.
  bool watch(Index channel) {
    detail::FaultWatch& state = detail::at(watches_, channel);
    const double residual = evidence_.values[channel] - evidence_.fit[channel];
    const bool flagged = evidence_.flagged(channel);
    const double excess = flagged ? state.sigmas(residual) / (least_sigmas_ * caution_) : 0;
    const bool marginal = state.healthy() && excess >= 1 && excess < 2;
    if (const auto type = state.advance(excess, row_)) report(*type, channel);
    if (flagged) {
      state.learn_outlier(residual);
    } else {
      state.learn_inlier(evidence_.values[channel], residual);
    }
    return marginal;
  }

  void report(EventType type, Index channel) {
    const detail::FaultWatch& state = detail::at(watches_, channel);
    if (type == EventType::outlier) {
      if (hold_ || state.since() == row_) add(type, row_, channel);
    } else if (type == EventType::fault_began) {
      retract_spikes(channel, state.since());
      add(type, state.since(), channel);
    } else {
      add(type, state.calm_since(), channel);
    }
  }

  void accept(Index channel) {
    detail::FaultWatch& state = detail::at(watches_, channel);
    if (!state.healthy()) add(EventType::new_normal, state.since(), channel);
    state.accept();
  }

  /// Channels that do the same thing at the same time share an event.
  void add(EventType type, Index began, Index channel) {
    auto event = std::find_if(held_.begin(), held_.end(), [&](const Event& held) {
      return held.row == row_ && held.type == type && held.began == began;
    });
    if (event == held_.end()) event = held_.insert(event, {type, row_, began, 0, {}});
    event->channels.push_back(reading(channel));
  }

  /// Marks the readings rather than erasing them, and finds them by bisection, so that a row stays near linear.
  void retract_spikes(Index channel, Index since) {
    for (Event& event : held_) {
      if (event.type != EventType::outlier || event.row < since) continue;
      const auto found = std::partition_point(event.channels.begin(), event.channels.end(),
                                              [channel](const Reading& each) { return each.channel < channel; });
      if (found != event.channels.end() && found->channel == channel) found->sigmas = -1;
    }
  }

  const std::vector<Event>& release(Index end) {
    due_.clear();
    auto event = held_.begin();
    for (; event != held_.end() && event->row < end; ++event) {
      std::vector<Reading>& channels = event->channels;
      std::erase_if(channels, [](const Reading& each) { return each.sigmas < 0; });
      std::stable_sort(channels.begin(), channels.end(),
                       [](const Reading& left, const Reading& right) { return left.sigmas > right.sigmas; });
      event->count = detail::count(channels);
      if (event->type == EventType::outlier && event->count > most_listed) channels.resize(most_listed);
      if (event->count > 0 || event->type == EventType::subspace_change) due_.push_back(std::move(*event));
    }
    held_.erase(held_.begin(), event);
    return due_;
  }

  std::vector<detail::FaultWatch> watches_;
  double caution_ = 1;  // Multiplies the threshold.
  std::vector<Event> held_;
  double least_sigmas_ = 5;
  Index row_ = 0;
  bool hold_ = true;

  detail::Evidence evidence_;  // Scratch, from here on.
  std::vector<Event> due_;
};

}  // namespace reprocs::detail
