#include "timeline.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace reprocs::cli {

void Timeline::Trace::merge(const Trace& other) {
  outliers += other.outliers;
  if (std::isnan(observed) || std::abs(other.observed - other.expected) > std::abs(observed - expected)) {
    observed = other.observed;
    expected = other.expected;
  }
}

Timeline::Timeline(Index channels, FrameIndex first_row)
    : channels_(static_cast<std::size_t>(channels)),
      most_spans_(std::bit_floor(std::clamp<std::size_t>((1 << 22) / channels_, 16, 512))),
      first_row_(first_row) {}

void Timeline::add(const VectorView<double>& frame, const Step<double>& step, double score,
                   const std::string& timestamp) {
  if (rows_ % rows_per_span_ == 0) {
    if (spans_.size() == most_spans_) merge_pairs();
    spans_.push_back({timestamp, 0, false, std::vector<Trace>(channels_)});
  }
  ++rows_;
  Span& span = spans_.back();
  span.score = std::max(span.score, score);
  span.changed = span.changed || step.change_detected;
  for (Index i = 0; i < frame.size(); ++i) detail::at(span.channels, i).merge({frame[i], step.low_rank[i], 0});
  for (const Index channel : step.support) ++detail::at(span.channels, channel).outliers;
}

void Timeline::merge_pairs() {
  for (std::size_t pair = 0; pair < spans_.size() / 2; ++pair) {
    Span merged = std::move(spans_[2 * pair]);
    const Span& later = spans_[2 * pair + 1];
    merged.score = std::max(merged.score, later.score);
    merged.changed = merged.changed || later.changed;
    for (std::size_t i = 0; i < channels_; ++i) merged.channels[i].merge(later.channels[i]);
    spans_[pair] = std::move(merged);
  }
  spans_.resize(spans_.size() / 2);
  rows_per_span_ *= 2;
}

}  // namespace reprocs::cli
