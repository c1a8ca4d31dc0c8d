#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/channel_groups.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/window_filler.hpp>

namespace reprocs::detail {

/// Fills gaps from both sides. It works on overlapping windows, so delay and memory are bounded.
class OfflineGapFiller {
 public:
  OfflineGapFiller() = default;
  explicit OfflineGapFiller(Index channels) : channels_(detail::checked_channels(channels)) {}

  /// No row waits for more than this many later ones.
  static constexpr Index max_delay() { return window; }

  /// `sink(row, estimates, errors)` is called once per row, in order.
  template <class Sink>
  void push(const Evidence& row, Sink&& sink) {
    rows_.push_back(row);
    if (detail::count(rows_) == window) release(window - look_ahead, sink);
  }

  /// Hands over the rows still held. More may be pushed afterwards.
  template <class Sink>
  void finish(Sink&& sink) {
    release(detail::count(rows_), sink);
  }

  [[nodiscard]] Index channels() const { return channels_; }
  [[nodiscard]] Index waiting() const { return count(rows_) - released_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("channels", channels_);
    archive("rows", rows_);
    archive("released", released_);
    archive.expect(
        released_ >= 0 && released_ <= std::min(detail::count(rows_), look_back) && detail::count(rows_) < window,
        "an offline gap filler");
    for (const detail::Evidence& row : rows_) archive.expect(row.has_size(channels_), "a held row");
  }

 private:
  static constexpr Index window = 2560;
  static constexpr Index look_ahead = 128;
  static constexpr Index look_back = 512;

  template <class Sink>
  void release(Index end, Sink& sink) {
    for (const detail::ChannelRange range : detail::channel_groups(channels_)) estimate(range, end);
    const Values errors = Values::Constant(channels_, std::nan(""));
    for (Index t = released_; t < end; ++t) sink(at(rows_, t), at(rows_, t).values, errors);
    released_ = std::min(end, look_back);
    rows_.erase(rows_.begin(), rows_.begin() + (end - released_));
  }

  /// Stores the estimates in the rows' own gaps, which stay marked as such.
  void estimate(detail::ChannelRange range, Index end) {
    const auto has_gaps = [range](const detail::Evidence& row) {
      return (row.entries.segment(range.first, range.size).array() == Entry::missing).any();
    };
    if (std::none_of(rows_.begin() + released_, rows_.begin() + end, has_gaps)) return;
    detail::WindowFiller filler(rows_, range);
    const Matrix<double>& estimates = filler.run();
    for (Index t = released_; t < end; ++t) {
      detail::Evidence& row = detail::at(rows_, t);
      for (Index i = 0; i < range.size; ++i) {
        if (!row.observed(range.first + i)) row.values[range.first + i] = estimates(i, t);
      }
    }
  }

  Index channels_ = 0;
  std::vector<detail::Evidence> rows_;
  Index released_ = 0;  // The oldest rows have been handed over already, and stay as context.
};

}  // namespace reprocs::detail
