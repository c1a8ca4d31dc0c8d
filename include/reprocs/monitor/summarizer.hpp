#pragma once

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>
#include <reprocs/monitor/evidence.hpp>

namespace reprocs {

struct ScoredRow {
  Index row = 0;
  double score = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive("row", row);
    archive("score", score);
  }
};

struct ChannelRecord {
  Index channel = 0;
  Index alerts = 0;  ///< The rows it spent in spikes and faults.
  double peak_sigmas = 0;
};

struct EventCounts {
  Index outliers = 0;
  Index faults = 0;
  Index new_normals = 0;
  Index changes = 0;
};

struct Summary {
  Index rows = 0;
  Index gaps = 0;
  Index rank = 0;  ///< At the last row.
  double explained =
      0;  ///< The share of a channel's variance in the tracker's fit, outliers aside; the channels' mean.
  EventCounts events;
  std::vector<Index> changes;                 ///< The rows of the latest 100.
  std::vector<ScoredRow> worst_rows;          ///< The peaks of the 10 worst incidents, worst first.
  std::vector<ChannelRecord> worst_channels;  ///< The 10 with the most alerts, worst first.
};

namespace detail {

struct ChannelTotals {
  double inliers = 0;
  double mean = 0;
  double variation = 0;  ///< Sums of squares: about the mean, and about the fit.
  double misfit = 0;
  double peak_sigmas = 0;
  Index alerts = 0;
  Index faulty_since = -1;

  void add_inlier(double value, double fit) {
    const double deviation = value - mean;
    mean += deviation / ++inliers;
    variation += deviation * (value - mean);
    misfit += square(value - fit);
  }

  [[nodiscard]] Index alerts_until(Index row) const { return alerts + (faulty_since < 0 ? 0 : row - faulty_since); }

  void add_event(const Event& event, double sigmas) {
    peak_sigmas = std::max(peak_sigmas, sigmas);
    if (event.type == EventType::outlier) {
      ++alerts;
    } else if (event.type == EventType::fault_began) {
      faulty_since = event.began;
    } else {
      alerts = alerts_until(event.type == EventType::fault_ended ? event.began : event.row);
      faulty_since = -1;
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("inliers", inliers);
    archive("mean", mean);
    archive("variation", variation);
    archive("misfit", misfit);
    archive("peak_sigmas", peak_sigmas);
    archive("alerts", alerts);
    archive("faulty_since", faulty_since);
  }
};

}  // namespace detail

/// Keeps what a closing summary needs, in memory that does not grow with the rows.
template <class Scalar = double>
class Summarizer {
 public:
  Summarizer() = default;
  explicit Summarizer(Index channels) : totals_(static_cast<std::size_t>(detail::checked_channels(channels))) {}

  /// `score` is an AnomalyScorer's, or `step.score`.
  void push(const VectorView<Scalar>& frame, const Step<Scalar>& step, double score) {
    row_.read(frame, step, detail::count(totals_));
    for (Index channel = 0; channel < detail::count(totals_); ++channel) {
      if (!row_.observed(channel)) {
        ++gaps_;
      } else if (row_.optimism > 0 && !row_.flagged(channel)) {
        detail::at(totals_, channel).add_inlier(row_.values[channel], row_.fit[channel]);
      }
    }
    rank_ = step.coefficients.size();
    rank_row(score);
    ++rows_;
  }

  /// Takes what an EventDetector returned.
  void count(const std::vector<Event>& events) {
    for (const Event& event : events) require_known_channels(event);
    for (const Event& event : events) {
      for (const Reading& each : event.channels) detail::at(totals_, each.channel).add_event(event, each.sigmas);
      counts_.outliers += event.type == EventType::outlier ? 1 : 0;
      counts_.faults += event.type == EventType::fault_began ? 1 : 0;
      counts_.new_normals += event.type == EventType::new_normal ? 1 : 0;
      if (event.type != EventType::subspace_change) continue;
      ++counts_.changes;
      changes_.push_back(event.row);
      if (changes_.size() > most_changes) changes_.erase(changes_.begin());
    }
  }

  [[nodiscard]] Summary summary() const {
    return {rows_,           gaps_, rank_, explained(), counts_, changes_, with_incident(worst_rows_, incident_),
            worst_channels()};
  }

  static std::string kind() { return detail::monitor_kind<Scalar>("Summarizer"); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("totals", totals_);
    archive("outliers", counts_.outliers);
    archive("faults", counts_.faults);
    archive("new_normals", counts_.new_normals);
    archive("change_count", counts_.changes);
    archive("changes", changes_);
    archive("worst_rows", worst_rows_);
    archive("incident", incident_);
    archive("last_high", last_high_);
    archive("rows", rows_);
    archive("gaps", gaps_);
    archive("rank", rank_);
  }

 private:
  static constexpr std::size_t most_listed = 10;
  static constexpr std::size_t most_changes = 100;
  static constexpr Index incident_pause = 16;

  void require_known_channels(const Event& event) const {
    for (const Reading& each : event.channels) {
      if (each.channel >= 0 && each.channel < detail::count(totals_)) continue;
      throw InvalidInput(detail::text("an event names channel ", each.channel, ", but there are ", totals_.size()));
    }
  }

  /// An incident lasts while scores keep reaching half way from 1 to its peak, and ends after a pause.
  void rank_row(double score) {
    if (rows_ - last_high_ > incident_pause) {
      worst_rows_ = with_incident(std::move(worst_rows_), incident_);
      incident_ = {};
    }
    if (score > incident_.score) incident_ = {rows_, score};
    if (incident_.row == rows_ || (incident_.score > 2 && score >= (1 + incident_.score) / 2)) last_high_ = rows_;
  }

  static std::vector<ScoredRow> with_incident(std::vector<ScoredRow> worst, const ScoredRow& incident) {
    if (incident.score <= 0) return worst;
    const auto worse = [&incident](const ScoredRow& each) { return each.score >= incident.score; };
    worst.insert(std::partition_point(worst.begin(), worst.end(), worse), incident);
    worst.resize(std::min(worst.size(), most_listed));
    return worst;
  }

  [[nodiscard]] double explained() const {
    double total = 0;
    double varying = 0;
    for (const detail::ChannelTotals& channel : totals_) {
      if (channel.variation <= 0) continue;
      total += std::max(0.0, 1 - channel.misfit / channel.variation);
      ++varying;
    }
    return varying > 0 ? total / varying : 0;
  }

  [[nodiscard]] std::vector<ChannelRecord> worst_channels() const {
    std::vector<ChannelRecord> records;
    for (Index channel = 0; channel < detail::count(totals_); ++channel) {
      const detail::ChannelTotals& totals = detail::at(totals_, channel);
      if (totals.alerts_until(rows_) > 0) records.push_back({channel, totals.alerts_until(rows_), totals.peak_sigmas});
    }
    std::stable_sort(records.begin(), records.end(), [](const ChannelRecord& left, const ChannelRecord& right) {
      return std::tie(left.alerts, left.peak_sigmas) > std::tie(right.alerts, right.peak_sigmas);
    });
    records.resize(std::min(records.size(), most_listed));
    return records;
  }

  std::vector<detail::ChannelTotals> totals_;
  EventCounts counts_;
  std::vector<Index> changes_;
  std::vector<ScoredRow> worst_rows_;
  ScoredRow incident_;  // The peak so far of the one in progress.
  Index last_high_ = 0;
  Index rows_ = 0;
  Index gaps_ = 0;
  Index rank_ = 0;
  detail::Evidence row_;  // Scratch.
};

}  // namespace reprocs
