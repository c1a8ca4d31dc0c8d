#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/filling/channel_range.hpp>
#include <reprocs/monitor/filling/tracker_fit.hpp>
#include <reprocs/monitor/filling/window_filler.hpp>
#include <reprocs/monitor/model/covariance.hpp>
#include <reprocs/monitor/options.hpp>

namespace reprocs::detail {

/// Estimates gaps and outliers from both sides. It works on overlapping windows, so delay and memory are bounded.
class OfflineFiller {
 public:
  OfflineFiller() = default;
  OfflineFiller(Index channels, const MonitorOptions& options)
      : ranges_(static_cast<std::size_t>(channels)), period_(options.period) {}

  [[nodiscard]] Index channels() const { return count(ranges_); }
  /// The rows that have been pushed and not yet handed over.
  [[nodiscard]] Index waiting() const { return count(rows_) - released_; }

  /// No row waits for more later ones. A window holds about a million entries, or four cycles of a given period.
  [[nodiscard]] Index window() const {
    constexpr Index entries = Index{1} << 20U;
    constexpr Index shortest = 512;
    constexpr Index longest = 16384;
    return std::max(std::clamp(entries / channels(), shortest, longest), 4 * period_.value_or(0));
  }

  /// `sink(row, estimates, errors)` is called once per row, in order. `level` is the monitor's long memory.
  template <class Sink>
  void push(const Evidence& row, const Covariance& level, const Sink& sink) {
    for (Index i = 0; i < channels(); ++i) {
      if (row.entries[i] == Entry::inlier) at(ranges_, i).observe(row.values[i]);
    }
    rows_.push_back(row);
    if (count(rows_) >= window()) release(count(rows_) - overlap(), level, sink);
  }

  /// Hands over the rows that are waiting. More may be pushed afterwards.
  template <class Sink>
  void finish(const Covariance& level, const Sink& sink) {
    release(count(rows_), level, sink);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("ranges", ranges_);
    archive("period", period_);
    archive("rows", rows_);
    archive("released", released_);
    archive.expect(channels() > 0 && released_ >= 0 && released_ <= count(rows_) && period_.value_or(0) >= 0 &&
                       period_.value_or(0) <= max_held_frames,
                   "the offline gap filler");
    for (const Evidence& row : rows_) archive.expect(row.has_size(channels()), "a held row");
  }

 private:
  /// A row is handed over with at least this many rows on either side of it, where the stream has them.
  [[nodiscard]] Index overlap() const { return window() / 8; }

  /// Whether the tracker has left nothing to estimate in this row.
  static bool settled(const Evidence& row, const Precision& memory) {
    if (row.entries.isConstant(Entry::inlier)) return true;
    for (Index i = 0; i < row.entries.size(); ++i) {
      if (row.entries[i] != Entry::inlier && !predictable(memory, i)) return false;
    }
    return fits_exactly(row, memory);
  }

  template <class Sink>
  void release(Index end, const Covariance& level, const Sink& sink) {
    if (end <= released_) return;
    const Precision memory(level, Precision::usual_ridge);
    std::optional<WindowFiller> filler;
    const auto is_settled = [&memory](const Evidence& row) { return settled(row, memory); };
    if (!std::all_of(rows_.begin() + released_, rows_.begin() + end, is_settled))
      filler.emplace(rows_, memory, period_);
    const IndexList absent = filler ? absent_channels(filler->readings(), level) : IndexList();
    Values ages = Values::Zero(channels());
    Values estimates;
    Values errors;
    for (Index t = 0; t < end; ++t) {
      const Evidence& row = at(rows_, t);
      ages = (ages + 1) * (1 - trusted_entries(row));
      if (t < released_) continue;
      estimates = row.values;
      errors.setZero(channels());
      if (filler) filler->read(t, estimates, errors);
      if (!absent.empty()) recall(memory, absent, estimates, errors);
      confine(row, filler ? filler->model(t) : memory, ages, estimates, errors);
      sink(row, estimates, errors);
    }
    filler.reset();
    released_ = std::min(end, 2 * overlap());
    rows_.erase(rows_.begin(), rows_.begin() + (end - released_));
  }

  void confine(const Evidence& row, const Precision& model, const Values& ages, Values& estimates,
               Values& errors) const {
    const bool exact = fits_exactly(row, model);
    UnseenGuess guess(row);
    for (Index i = 0; i < channels(); ++i) {
      const ChannelRange& range = at(ranges_, i);
      Fill fill{row.values[i], 0};
      if (row.entries[i] != Entry::inlier) {
        fill = range.empty()                    ? guess(i)
               : exact && predictable(model, i) ? Fill{range.round_off(row.fit[i]), 0}
                                                : Fill{range.confine(estimates[i], ages[i]), errors[i]};
      }
      estimates[i] = fill.value;
      errors[i] = fill.error;
    }
  }

  /// Those that the window has next to no readings of, and that the long memory knows better.
  static IndexList absent_channels(const Values& readings, const Covariance& level) {
    IndexList absent;
    for (Index i = 0; i < readings.size(); ++i) {
      if (readings[i] < real(Covariance::first_batch) && level.counts()[i] > 2 * readings[i]) absent.push_back(i);
    }
    return absent;
  }

  static void recall(const Precision& memory, const IndexList& absent, Values& estimates, Values& errors) {
    Values standard;
    Values variances;
    memory.standardize(estimates, standard);
    memory.complete(absent, standard, &variances);
    estimates(absent) = (memory.mean() + memory.spread() * standard)(absent);
    errors(absent) = memory.spread()(absent) * variances.sqrt();
  }

  std::vector<ChannelRange> ranges_;
  std::optional<Index> period_;
  std::vector<Evidence> rows_;
  Index released_ = 0;  // The oldest rows have been handed over already, and stay as context.
};

}  // namespace reprocs::detail
