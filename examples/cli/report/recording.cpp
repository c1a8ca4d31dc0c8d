#include "recording.hpp"

#include <algorithm>

namespace reprocs::cli {
namespace {

constexpr std::size_t whole_spans = 512;
constexpr std::size_t close_up_spans = 256;
constexpr Index most_recent_rows = 2048;
constexpr Index fewest_recent_rows = 16;
constexpr Index most_recent_values = 1 << 21;
constexpr Index least_margin = 60;  // Enough rows to show what was normal.

}  // namespace

Recording::Recording(Index channels)
    : channels_(channels),
      whole_(channels, whole_spans),
      recent_rows_(std::clamp(most_recent_values / channels, fewest_recent_rows, most_recent_rows)) {}

void Recording::add(const VectorView<double>& row, const MonitorResult<double>& result, const std::string& timestamp) {
  if (detail::count(recent_) < recent_rows_) recent_.emplace_back();
  ChartRow& latest = detail::at(recent_, (whole_.end_row() - whole_.first_row()) % recent_rows_);
  latest.number = result.row;
  latest.timestamp = timestamp;
  latest.score = result.score;
  latest.threshold = result.threshold;
  latest.changed = result.step.change_detected;
  latest.observed = row;
  latest.expected = result.step.low_rank;
  latest.outliers.clear();
  whole_.add(latest);

  for (const Event& event : result.events) follow(event);
  for (CloseUp& close_up : close_ups_) {
    if (!close_up.timeline && whole_.end_row() >= end_of_view(close_up)) capture(close_up);
  }
}

void Recording::finish(const std::vector<Event>& last_events) {
  for (const Event& event : last_events) follow(event);
  for (CloseUp& close_up : close_ups_) {
    if (!close_up.timeline) capture(close_up);
  }
  while (!faulty_since_.empty()) end_fault(faulty_since_.begin()->first, whole_.end_row());
}

const Timeline& Recording::around(const Incident& incident) const {
  const auto found = std::find_if(close_ups_.begin(), close_ups_.end(),
                                  [&incident](const CloseUp& each) { return each.began == incident.began; });
  if (found == close_ups_.end() || !found->timeline || found->timeline->spans().empty()) return whole_;
  const Index end = incident.ended.value_or(whole_.end_row());
  const bool plain_in_whole = whole_.position(end) - whole_.position(incident.began) > 0.1;
  return found->timeline->end_row() < end && plain_in_whole ? whole_ : *found->timeline;
}

void Recording::follow(const Event& event) {
  for (const Reading& reading : event.channels) {
    if (event.type == EventType::outlier) mark_outlier(reading.channel, event.row);
    if (event.type == EventType::fault_began) faulty_since_.emplace(reading.channel, event.began);
    if (event.type == EventType::fault_ended) end_fault(reading.channel, event.began);
    if (event.type == EventType::new_normal) end_fault(reading.channel, event.row);
  }
  if (event.type == EventType::incident_began) close_ups_.push_back({.began = event.began});
  if (event.type != EventType::incident_ended || close_ups_.empty()) return;
  close_ups_.back().ended = event.began;
  close_ups_.back().peak = event.score;
  if (close_ups_.size() <= charted_incidents) return;
  const auto lower = [](const CloseUp& left, const CloseUp& right) { return left.peak < right.peak; };
  close_ups_.erase(std::min_element(close_ups_.rbegin(), close_ups_.rend(), lower).base() - 1);
}

void Recording::mark_outlier(Index channel, Index row) {
  whole_.mark_outlier(channel, row);
  if (row < whole_.end_row() - detail::count(recent_)) return;
  detail::at(recent_, (row - whole_.first_row()) % recent_rows_).outliers.push_back(channel);
}

void Recording::end_fault(Index channel, Index end) {
  const auto open = faulty_since_.extract(channel);
  whole_.mark_fault(channel, open ? open.mapped() : whole_.first_row(), end);  // It may have begun in an earlier run.
}

Index Recording::margin(const CloseUp& close_up) const {
  const Index length = close_up.ended.value_or(whole_.end_row()) - close_up.began;
  return std::min(std::max(length / 2, least_margin), recent_rows_ / 4);
}

Index Recording::end_of_view(const CloseUp& close_up) const {
  const Index ring_full = close_up.began - margin(close_up) + recent_rows_;
  return close_up.ended ? std::min(*close_up.ended + margin(close_up), ring_full) : ring_full;
}

void Recording::capture(CloseUp& close_up) const {
  close_up.timeline.emplace(channels_, close_up_spans);
  const Index first = std::max(close_up.began - margin(close_up), whole_.end_row() - detail::count(recent_));
  for (Index row = first; row < std::min(end_of_view(close_up), whole_.end_row()); ++row) {
    close_up.timeline->add(detail::at(recent_, (row - whole_.first_row()) % recent_rows_));
  }
}

}  // namespace reprocs::cli
