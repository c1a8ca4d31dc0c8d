#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include <reprocs/core/window.hpp>
#include <reprocs/linalg/index_sets.hpp>

namespace reprocs::detail {

/// How each channel's entries were judged in the history's last frames.
struct EntryTally {
  Vector<std::uint16_t> outliers;
  Vector<std::uint16_t> readings;
  bool any_kept = false;

  EntryTally() = default;

  template <class Scalar>
  EntryTally(const History<Scalar>& history, Index frames)
      : outliers(Vector<std::uint16_t>::Zero(history.channels())), readings(outliers) {
    for (Index t = history.size() - frames; t < history.size(); ++t) {
      add(history.entries(t).data(), outliers.data(), readings.data(), history.channels());
      any_kept = any_kept || std::memchr(history.entries(t).data(), Entry::kept,
                                         static_cast<std::size_t>(history.channels())) != nullptr;
    }
  }

 private:
  static void add(const std::uint8_t* __restrict entries, std::uint16_t* __restrict outliers,
                  std::uint16_t* __restrict readings, Index channels) {
    in_runs(channels, [=](Index i) {
      outliers[i] = static_cast<std::uint16_t>(outliers[i] + (entries[i] == Entry::outlier ? 1 : 0));
      readings[i] = static_cast<std::uint16_t>(readings[i] + (is_reading(entries[i]) ? 1 : 0));
    });
  }
};

/// Counts for how long each channel has been mostly outliers.
class ChannelWatch {
 public:
  template <class Scalar>
  void observe(const Window<Scalar>& window) {
    const History<Scalar>& history = window.history();
    const Index channels = window.channels();
    if (lasting_.size() != channels) lasting_.setZero(channels);
    const Index frames = std::min(window.size(), history.size());
    tally_ = EntryTally(history, frames);
    for (Index i = 0; i < channels; ++i) {
      const int outliers = tally_.outliers[i];
      const int readings = tally_.readings[i];
      const int run = outliers > readings ? std::min(lasting_[i], longest) + static_cast<int>(frames) : lasting_[i];
      lasting_[i] = readings > 3 * outliers ? 0 : run;
    }
  }

  /// Of the last window.
  [[nodiscard]] const EntryTally& tally() const { return tally_; }

  /// The channels that have been mostly outliers for at least this many frames.
  [[nodiscard]] IndexList lasting_for(Index frames) const {
    IndexList channels;
    select(
        lasting_.size(), [this, frames](Index i) { return lasting_[i] >= frames; }, channels);
    return channels;
  }

  void forgive(const IndexList& channels) {
    for (const Index i : channels) lasting_[i] = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("lasting", lasting_);
  }

 private:
  static constexpr int longest = 2'000'000'000;

  Vector<int> lasting_;
  EntryTally tally_;
};

}  // namespace reprocs::detail
