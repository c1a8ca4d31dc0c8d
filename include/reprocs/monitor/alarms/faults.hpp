#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/alarms/event_queue.hpp>
#include <reprocs/monitor/alarms/isolation.hpp>
#include <reprocs/monitor/alarms/judgement.hpp>
#include <reprocs/monitor/alarms/score.hpp>
#include <reprocs/monitor/alarms/stillness.hpp>
#include <reprocs/monitor/options.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// A channel that is off, or lately was.
struct Fault {
  Index channel = 0;
  Index began = 0;
  Index calm_since = 0;
  double bad_rows = 0;   ///< Less twice the good ones, until it is announced.
  double calm_rows = 0;  ///< In a row.
  double age = 0;        ///< In rows that could have been learned.
  double last_sigmas = 0;
  double swing = 0;        ///< The smoothed change of its residual from row to row, in sigmas.
  bool announced = false;  ///< `fault_began` was the last word on it.
  bool accepted = false;   ///< It has outlasted the patience, and is being learned unless it is stuck.
  bool stuck = false;

  [[nodiscard]] bool suspected() const { return !announced && !accepted; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("channel", channel);
    archive("began", began);
    archive("calm_since", calm_since);
    archive("bad_rows", bad_rows);
    archive("calm_rows", calm_rows);
    archive("age", age);
    archive("last_sigmas", last_sigmas);
    archive("swing", swing);
    archive("announced", announced);
    archive("accepted", accepted);
    archive("stuck", stuck);
  }
};

/// Tells each channel's spikes from its faults, and follows a fault to its end.
class Faults {
 public:
  /// The bad rows that make a fault.
  static constexpr Index lasting = 8;

  Faults() = default;
  Faults(Index channels, const MonitorOptions& options)
      : stillness_(channels),
        bar_(sigmas_for(options.sensitivity)),
        patience_(real(options.patience)),
        hold_(options.hold_spikes) {}

  [[nodiscard]] Index channels() const { return stillness_.channels(); }
  /// By channel.
  [[nodiscard]] const std::vector<Fault>& list() const { return faults_; }

  /// Until the long memory is `trained`, only the tracker's flags and stuck sensors count.
  void push(const Judgement& now, bool trained, EventQueue& events) {
    trained_ = trained;
    stillness_.push(now.row);
    suspect(now);
    ripe_.clear();
    standouts_ = {};
    const bool ageing = !now.row.frozen && !now.row.corrupt();
    for (Fault& fault : faults_) {
      if (!now.row.observed(fault.channel)) continue;
      const double sigmas = now.residuals.sigmas()[fault.channel];
      fault.swing += swing_smoothing * (std::min(std::abs(sigmas - fault.last_sigmas), largest_swing) - fault.swing);
      fault.last_sigmas = sigmas;
      if (fault.began == now.row.row) standouts_.jump = std::max(standouts_.jump, std::abs(sigmas));
      if (fault.announced && !fault.accepted) standouts_.swing = std::max(standouts_.swing, fault.swing);
      if (fault.suspected()) {
        weigh(fault, now, events);
      } else {
        follow(fault, now, events);
      }
      if (ageing && ++fault.age >= patience_ && fault.announced) fault.accepted = true;
    }
    // In a wide table some suspect has enough bad rows at every row, so they are isolated in batches.
    if (!ripe_.empty() && (channels() <= Correlation::widest_dense || now.row.row % lasting == 0)) confirm(now, events);
    std::erase_if(faults_, [](const Fault& fault) { return fault.suspected() && fault.bad_rows <= 0; });
  }

  /// Of the row last pushed.
  [[nodiscard]] const Standouts& standouts() const { return standouts_; }

  /// The sensors that have been stuck for longer than the patience.
  [[nodiscard]] IndexList dead() const {
    IndexList channels;
    for (const Fault& fault : faults_) {
      if (fault.stuck && fault.accepted) channels.push_back(fault.channel);
    }
    return channels;
  }

  /// The model has learned the faults that are open, so their residuals will fall though nothing was mended.
  void accept_all() {
    for (Fault& fault : faults_) fault.accepted = fault.accepted || fault.announced;
  }

  void start_over() {
    stillness_.start_over();
    faults_.clear();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("stillness", stillness_);
    archive("faults", faults_);
    IndexList listed;
    for (const Fault& fault : faults_) listed.push_back(fault.channel);
    archive.expect(lists_channels(listed, channels()), "the faults' channels");
  }

 private:
  /// A channel is calm again within this share of its bar.
  static constexpr double calm = 0.5;
  // One jump is no swing.
  static constexpr double swing_smoothing = 0.1;
  static constexpr double largest_swing = 15;

  static bool before(const Fault& left, const Fault& right) { return left.channel < right.channel; }

  /// The reading's distance from the tracker's fit over the bar, if the tracker flagged it.
  [[nodiscard]] double flag_excess(const Judgement& now, Index channel) const {
    return now.row.flagged(channel) ? now.misfits.reading(now.row, channel).sigmas / bar_ : 0;
  }

  [[nodiscard]] double excess(const Judgement& now, Index channel) const {
    return std::max(trained_ ? std::abs(now.residuals.sigmas()[channel]) / bar_ : 0, flag_excess(now, channel));
  }

  void suspect(const Judgement& now) {
    const Index listed = count(faults_);
    Index next = 0;
    suspects_ = stillness_.stuck_channels();
    const Values& sigmas = now.residuals.sigmas();
    if (trained_) for_each_above(sigmas.abs(), bar_, [this](Index i) { suspects_.push_back(i); });
    for (const Index i : now.row.outliers) {
      if (flag_excess(now, i) >= 1) suspects_.push_back(i);
    }
    std::sort(suspects_.begin(), suspects_.end());
    suspects_.erase(std::unique(suspects_.begin(), suspects_.end()), suspects_.end());
    for (const Index i : suspects_) {
      while (next < listed && at(faults_, next).channel < i) ++next;
      if (next == listed || at(faults_, next).channel != i) faults_.push_back({.channel = i, .began = now.row.row});
    }
    std::inplace_merge(faults_.begin(), faults_.begin() + listed, faults_.end(), before);
  }

  void weigh(Fault& fault, const Judgement& now, EventQueue& events) {
    const Index channel = fault.channel;
    const Index row = now.row.row;
    if (stillness_.stuck(channel)) {
      fault.began = stillness_.since(channel);
      return announce(fault, row, now.reading(channel), events);
    }
    const double off = excess(now, channel);
    const bool flagged = flag_excess(now, channel) >= 1;
    fault.bad_rows += off >= 1 ? 1 : off < calm ? -2 : 0;
    if (fault.bad_rows >= real(lasting)) {
      if (flagged) return announce(fault, row, now.reading(channel), events);
      ripe_.push_back(channel);
    } else if (flagged && (hold_ || fault.began == row)) {
      events.add(EventType::outlier, row, row, now.reading(channel));
    }
  }

  /// Announces those of the ripe suspects that another channel's fault does not explain, and clears the rest.
  void confirm(const Judgement& now, EventQueue& events) {
    IndexList wrong;
    for (const Fault& fault : faults_) {
      if (!fault.suspected() && now.standard.judged[fault.channel] > 0) wrong.push_back(fault.channel);
    }
    const auto fault_of = [&](Index channel) -> Fault& {
      return *std::lower_bound(faults_.begin(), faults_.end(), Fault{.channel = channel}, before);
    };
    for (const Index channel : ripe_) fault_of(channel).bad_rows = 0;
    for (const Reading& reading : isolate(now, ripe_, wrong, bar_)) {
      announce(fault_of(reading.channel), now.row.row, reading, events);
    }
  }

  static void announce(Fault& fault, Index row, const Reading& reading, EventQueue& events) {
    fault.announced = true;
    events.retract_spikes(fault.channel, fault.began);
    events.add(EventType::fault_began, row, fault.began, reading);
  }

  /// A wrong sensor is right now and then, so recovery takes longer to believe than failure. One that is stuck is
  /// never called normal; past the patience it is mended when it moves, and is then learned anew.
  void follow(Fault& fault, const Judgement& now, EventQueue& events) const {
    const Index row = now.row.row;
    const bool was_stuck = std::exchange(fault.stuck, stillness_.stuck(fault.channel));
    if (fault.stuck && !fault.announced) {
      fault.began = stillness_.since(fault.channel);
      announce(fault, row, now.reading(fault.channel), events);
    }
    if (fault.announced && fault.accepted && !fault.stuck) {
      fault.announced = false;
      const EventType type = was_stuck ? EventType::fault_ended : EventType::new_normal;
      events.add(type, row, was_stuck ? row : fault.began, now.reading(fault.channel));
    }
    if (fault.calm_rows == 0) fault.calm_since = row;
    fault.calm_rows = fault.stuck || excess(now, fault.channel) >= calm ? 0 : fault.calm_rows + 1;
    if (fault.calm_rows < real(2 * lasting)) return;
    if (fault.announced) events.add(EventType::fault_ended, row, fault.calm_since, now.reading(fault.channel));
    fault = {.channel = fault.channel};
  }

  Stillness stillness_;
  std::vector<Fault> faults_;
  double bar_ = 1;  // In sigmas.
  double patience_ = 1;
  bool hold_ = true;

  bool trained_ = false;  // Scratch, from here on.
  IndexList suspects_;
  IndexList ripe_;
  Standouts standouts_;
};

}  // namespace reprocs::detail
