#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/carry_over.hpp>
#include <reprocs/monitor/channel_groups.hpp>
#include <reprocs/monitor/cross_section.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/moments.hpp>
#include <reprocs/monitor/trace.hpp>

namespace reprocs {
namespace detail {

/// Fills one group of channels from the present and the past.
class StreamingGroup {
 public:
  StreamingGroup() = default;
  explicit StreamingGroup(ChannelRange range)
      : cross_section_(range),
        moments_(range.size, std::max(500.0, 6 * real(range.size)), std::max<Index>(32, range.size / 2), filling_clip),
        carry_over_(range.size),
        traces_(static_cast<std::size_t>(range.size)),
        followed_(traces_),
        snapshots_(2 * CarryOver::octaves, traces_),
        previous_(Values::Zero(range.size)) {}

  [[nodiscard]] ChannelRange range() const { return cross_section_.range(); }

  /// Writes an estimate for each of the group's gaps.
  void push(const Evidence& row, Values& estimates) {
    cross_section_.estimate(row, previous_, now_);
    take_snapshots();
    for (Index i = 0; i < range().size; ++i) {
      const Index channel = range().first + i;
      if (row.observed(channel)) {
        observe(i, row.values[channel]);
        at(followed_, i) = at(traces_, i);
      } else {
        estimates[channel] = now_.completed[i] = predict(i, row);
        if (now_.seen > 0 && modelled(i)) at(followed_, i).observe(estimates[channel], now_.estimate[i], row_);
      }
    }
    learn();
    ++row_;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("cross_section", cross_section_);
    archive("moments", moments_);
    archive("carry_over", carry_over_);
    archive("traces", traces_);
    archive("followed", followed_);
    archive("snapshots", snapshots_);
    archive("previous", previous_);
    archive("row", row_);
    const Index size = range().size;
    archive.expect(moments_.channels() == size && carry_over_.channels() == size && count(traces_) == size &&
                       count(followed_) == size && previous_.size() == size && row_ >= 0 &&
                       count(snapshots_) == 2 * CarryOver::octaves,
                   "a gap filler");
    for (const std::vector<Trace>& snapshot : snapshots_) archive.expect(count(snapshot) == size, "a gap filler");
  }

 private:
  [[nodiscard]] Query query(Index i) const {
    return {i, row_, now_.estimate[i], cross_section_.gaussian().mean()[i], cross_section_.error()[i], now_.seen};
  }

  [[nodiscard]] bool modelled(Index i) const { return moments_.counts()[i] > 0; }

  [[nodiscard]] double predict(Index i, const Evidence& row) const {
    const Trace& trace = at(traces_, i);
    if (now_.exact) return now_.estimate[i];
    if (modelled(i) && now_.seen == 0) return carry_over_.forecast(query(i), at(followed_, i));
    if (modelled(i)) return carry_over_.predict(query(i), trace);
    return row.optimism > 0 || trace.samples == 0 ? row.fit[range().first + i] : trace.values[0];
  }

  /// Keeps two copies of the traces per octave, so that the older one is always of an age within that octave.
  void take_snapshots() {
    for (Index octave = 0; octave < CarryOver::octaves && row_ % (Index{1} << octave) == 0; ++octave) {
      std::swap(at(snapshots_, 2 * octave), at(snapshots_, 2 * octave + 1));
      at(snapshots_, 2 * octave + 1) = traces_;
    }
  }

  void observe(Index i, double value) {
    Trace& trace = at(traces_, i);
    if (!modelled(i)) {  // Only the latest value is of use until there is a mean to judge values by.
      trace = {};
      if (now_.trusted[i] > 0) trace.observe(value, value, row_);
      return;
    }
    const Gaussian& gaussian = cross_section_.gaussian();
    const bool gross = now_.trusted[i] == 0;
    if (!trace.admits(value - now_.estimate[i], gross, value - gaussian.mean()[i], gaussian.spread()[i])) return;
    // The octaves take turns.
    const auto earlier = [&](Index turn) -> const Trace& {
      const Index octave = turn % CarryOver::octaves;
      return octave == 0 ? trace : at(at(snapshots_, 2 * octave), i);
    };
    if (!now_.exact) {
      carry_over_.train(query(i), earlier(2 * row_), value);
      carry_over_.train(query(i), earlier(2 * row_ + 1), value);
    }
    carry_over_.train_blind(query(i), earlier(2 * row_), value);
    trace.observe(value, now_.estimate[i], row_);
  }

  void learn() {
    previous_ = now_.completed;
    if (!moments_.add(now_.completed, now_.trusted, now_.weight)) return;
    carry_over_.refit(1 - real(moments_.batch().rows()) / std::min(4000.0, real(row_) / 2 + 32));
    Gaussian& gaussian = cross_section_.gaussian();
    gaussian.tune(moments_.batch());
    moments_.absorb(gaussian.unexplained());
    gaussian.fit(moments_.moments());
  }

  CrossSection cross_section_;
  RunningMoments moments_;
  CarryOver carry_over_;
  std::vector<Trace> traces_;
  std::vector<Trace> followed_;  // The same, carried on through gaps by the filled values.
  std::vector<std::vector<Trace>> snapshots_;
  Values previous_;
  Index row_ = 0;

  RowEstimate now_;  // Scratch, from here on.
};

/// Fills the gaps of each row as it arrives, from the rest of the row and from the past.
class GapFiller {
 public:
  GapFiller() = default;
  explicit GapFiller(Index channels) : channels_(detail::checked_channels(channels)) {
    for (const detail::ChannelRange range : detail::channel_groups(channels)) groups_.emplace_back(range);
  }

  void push(const Evidence& row, Values& estimates, Values& errors) {
    estimates.setZero(channels_);
    errors.setConstant(channels_, std::nan(""));
    for (StreamingGroup& group : groups_) group.push(row, estimates);
  }

  [[nodiscard]] Index channels() const { return channels_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("channels", channels_);
    archive("groups", groups_);
    archive.expect(detail::cover_channels(groups_, channels_), "a gap filler's channels");
  }

 private:
  Index channels_ = 0;
  std::vector<detail::StreamingGroup> groups_;
};

}  // namespace detail
}  // namespace reprocs
