#include "timeline.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace reprocs::cli {
namespace {

constexpr std::size_t traces_per_span_allowed = 1 << 12;  // Beyond so many channels, the spans get fewer.
constexpr std::size_t fewest_spans = 8;

}  // namespace

void Timeline::Trace::merge(const Trace& other) {
  observed.add(other.observed);
  expected.add(other.expected);
  outliers += other.outliers;
  faulty = faulty || other.faulty;
}

Timeline::Timeline(Index channels, std::size_t most_spans)
    : channels_(static_cast<std::size_t>(channels)),
      most_spans_(
          std::bit_floor(std::clamp(most_spans * traces_per_span_allowed / channels_, fewest_spans, most_spans))) {}

void Timeline::add(const ChartRow& row) {
  if (rows_ == 0) first_row_ = row.number;
  if (rows_ % rows_per_span_ == 0) {
    if (spans_.size() == most_spans_) merge_pairs();
    spans_.push_back({.timestamp = row.timestamp, .channels = std::vector<Trace>(channels_)});
  }
  ++rows_;
  Span& span = spans_.back();
  if (row.score > 0) {
    span.score.add(row.score);
    span.score_sum += row.score;
    ++span.scored_rows;
  }
  if (row.threshold > 0 && std::isfinite(row.threshold)) span.threshold.add(row.threshold);
  span.changed = span.changed || row.changed;
  for (Index channel = 0; channel < row.observed.size(); ++channel) {
    Trace& trace = detail::at(span.channels, channel);
    trace.observed.add(row.observed[channel]);
    if (!std::isnan(row.observed[channel])) trace.expected.add(row.expected[channel]);
  }
  for (const Index channel : row.outliers) mark_outlier(channel, row.number);
}

void Timeline::mark_outlier(Index channel, Index row) {
  if (row < first_row_ || row >= end_row()) return;
  ++detail::at(detail::at(spans_, (row - first_row_) / rows_per_span_).channels, channel).outliers;
}

void Timeline::mark_fault(Index channel, Index first, Index end) {
  const Index end_offset = std::min(end - first_row_, rows_);
  for (Index span = std::max<Index>(first - first_row_, 0) / rows_per_span_; span * rows_per_span_ < end_offset;
       ++span) {
    detail::at(detail::at(spans_, span).channels, channel).faulty = true;
  }
}

double Timeline::position(Index row) const {
  const auto offset = static_cast<double>(row - first_row_);
  return std::clamp(offset / static_cast<double>(detail::count(spans_) * rows_per_span_), 0.0, 1.0);
}

void Timeline::merge_pairs() {
  for (std::size_t pair = 0; pair < spans_.size() / 2; ++pair) {
    Span merged = std::move(spans_[2 * pair]);
    const Span& later = spans_[2 * pair + 1];
    merged.score.add(later.score);
    merged.score_sum += later.score_sum;
    merged.scored_rows += later.scored_rows;
    merged.threshold.add(later.threshold);
    merged.changed = merged.changed || later.changed;
    for (std::size_t i = 0; i < channels_; ++i) merged.channels[i].merge(later.channels[i]);
    spans_[pair] = std::move(merged);
  }
  spans_.resize(spans_.size() / 2);
  rows_per_span_ *= 2;
}

}  // namespace reprocs::cli
