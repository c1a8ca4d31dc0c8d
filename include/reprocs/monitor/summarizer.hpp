#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/incident_log.hpp>
#include <reprocs/monitor/model/loops.hpp>
#include <reprocs/monitor/summary.hpp>

namespace reprocs::detail {

/// One channel's part in spikes and faults.
struct ChannelAlerts {
  double peak_sigmas = 0;
  Index alerts = 0;
  Index faulty_since = -1;

  [[nodiscard]] Index until(Index row) const {
    return alerts + (faulty_since < 0 ? 0 : std::max<Index>(row - faulty_since, 0));
  }

  void add(const Event& event, double sigmas) {
    peak_sigmas = std::max(peak_sigmas, sigmas);
    if (event.type == EventType::outlier) {
      ++alerts;
    } else if (event.type == EventType::fault_began) {
      faulty_since = event.began;
    } else {
      alerts = until(event.type == EventType::fault_ended ? event.began : event.row);
      faulty_since = -1;
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("peak_sigmas", peak_sigmas);
    archive("alerts", alerts);
    archive("faulty_since", faulty_since);
    archive.expect(is_count(alerts), "a channel's alerts");
  }
};

/// How much of each channel's variance the tracker's fit explains, outliers aside.
class ExplainedVariance {
 public:
  ExplainedVariance() = default;
  explicit ExplainedVariance(Index channels)
      : inliers_(Values::Zero(channels)), mean_(inliers_), variation_(inliers_), misfit_(inliers_) {}

  [[nodiscard]] Index channels() const { return inliers_.size(); }

  /// Welford's update, in the channels that are inliers. The row stands for this many `rows`.
  void add(const Evidence& row, double rows) {
    weights_ = rows * (row.entries.array() == Entry::inlier).cast<double>();
    in_parts(channels(), [&](const auto& part) {
      const auto deviation = (part(weights_) * (part(row.values) - part(mean_))).eval();
      part(inliers_) += part(weights_);
      part(mean_) += deviation / part(inliers_).max(1.0);
      part(variation_) += deviation * (part(row.values) - part(mean_));
      part(misfit_) += (part(weights_) * (part(row.values) - part(row.fit))).square() / rows;
    });
  }

  /// The mean over the channels that vary.
  [[nodiscard]] double share() const {
    const auto varies = variation_ > 0;
    return varies.select((1 - misfit_ / variation_).max(0.0), 0.0).sum() / real(std::max<Index>(varies.count(), 1));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("inliers", inliers_);
    archive("mean", mean_);
    archive("variation", variation_);
    archive("misfit", misfit_);
    archive.expect(mean_.size() == channels() && variation_.size() == channels() && misfit_.size() == channels(),
                   "the explained variance");
  }

 private:
  Values inliers_;
  Values mean_;
  Values variation_;  // Sums of squares: about the mean, and about the fit.
  Values misfit_;

  Values weights_;  // Scratch.
};

/// Keeps what a closing summary needs, in memory that does not grow with the rows.
class Summarizer {
 public:
  Summarizer() = default;
  explicit Summarizer(Index channels) : explained_(channels), alerts_(static_cast<std::size_t>(channels)) {}

  [[nodiscard]] Index channels() const { return explained_.channels(); }

  void push(const Evidence& row, double score) {
    if (row.row < first_row_) return;
    ++rows_;
    next_row_ = row.row + 1;
    gaps_ += detail::count(row.missing);
    rank_ = row.rank;
    const double share = explained_sampling.share(real(rows_));
    if (row.has_fit && sampled(row.row, share)) explained_.add(row, 1 / share);
    incidents_.add_score(row.row, score);
  }

  void count(const std::vector<Event>& events) {
    for (const Event& event : events) {
      event.row >= first_row_ ? add(event) : close(event);
    }
  }

  /// Forgets the rows before this one. Faults and an incident that are open stay so.
  void restart_at(Index row) {
    Summarizer fresh(channels());
    fresh.first_row_ = fresh.next_row_ = row;
    fresh.incidents_ = incidents_;
    fresh.incidents_.forget_the_past();
    for (Index channel = 0; channel < channels(); ++channel) {
      if (at(alerts_, channel).faulty_since >= 0) at(fresh.alerts_, channel).faulty_since = row;
    }
    *this = std::move(fresh);
  }

  [[nodiscard]] Summary summary() const {
    return {.rows = rows_,
            .gaps = gaps_,
            .rank = rank_,
            .explained = explained_.share(),
            .events = counts_,
            .incidents = incidents_.incidents(),
            .changes = changes_,
            .worst_rows = incidents_.peaks(),
            .worst_channels = worst_channels()};
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("explained", explained_);
    archive("alerts", alerts_);
    archive("incidents", incidents_);
    archive("counts", counts_);
    archive("changes", changes_);
    archive("first_row", first_row_);
    archive("next_row", next_row_);
    archive("rows", rows_);
    archive("gaps", gaps_);
    archive("rank", rank_);
    archive.expect(detail::count(alerts_) == channels() && is_count(next_row_) && is_count(rows_) && is_count(gaps_),
                   "the summary");
    for (const Incident& incident : incidents_.incidents()) {
      for (const Reading& blamed : incident.channels) {
        archive.expect(blamed.channel >= 0 && blamed.channel < channels(), "an incident's channels");
      }
    }
  }

 private:
  static constexpr Sampling explained_sampling{64, 1.0 / 16};
  static constexpr std::size_t most_channels = 10;
  static constexpr std::size_t most_changes = 100;

  void add(const Event& event) {
    counts_.outliers += event.type == EventType::outlier ? 1 : 0;
    counts_.faults += event.type == EventType::fault_began ? 1 : 0;
    counts_.new_normals += event.type == EventType::new_normal ? 1 : 0;
    if (event.type == EventType::incident_began) {
      ++counts_.incidents;
      incidents_.begin(event);
    } else if (event.type == EventType::incident_ended) {
      incidents_.end(event);
    } else if (event.type == EventType::subspace_change) {
      ++counts_.changes;
      changes_.push_back(event.row);
      if (changes_.size() > most_changes) changes_.erase(changes_.begin());
    } else {
      for (const Reading& each : event.channels) at(alerts_, each.channel).add(event, each.sigmas);
    }
  }

  /// An event that was still held when the summary restarted counts for nothing, but may end what was open then.
  void close(const Event& event) {
    if (event.type == EventType::incident_ended) incidents_.drop_open();
    if (event.type != EventType::fault_ended && event.type != EventType::new_normal) return;
    for (const Reading& each : event.channels) at(alerts_, each.channel).faulty_since = -1;
  }

  [[nodiscard]] std::vector<ChannelRecord> worst_channels() const {
    std::vector<ChannelRecord> records;
    for (Index channel = 0; channel < channels(); ++channel) {
      const ChannelAlerts& alerts = at(alerts_, channel);
      if (alerts.until(next_row_) > 0) records.push_back({channel, alerts.until(next_row_), alerts.peak_sigmas});
    }
    std::stable_sort(records.begin(), records.end(), [](const ChannelRecord& left, const ChannelRecord& right) {
      return std::tie(left.alerts, left.peak_sigmas) > std::tie(right.alerts, right.peak_sigmas);
    });
    records.resize(std::min(records.size(), most_channels));
    return records;
  }

  ExplainedVariance explained_;
  std::vector<ChannelAlerts> alerts_;
  IncidentLog incidents_;
  EventCounts counts_;
  std::vector<Index> changes_;
  Index first_row_ = 0;
  Index next_row_ = 0;
  Index rows_ = 0;
  Index gaps_ = 0;
  Index rank_ = 0;
};

}  // namespace reprocs::detail
