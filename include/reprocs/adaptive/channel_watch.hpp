#pragma once

#include <algorithm>
#include <cstdint>

#include <reprocs/core/window.hpp>
#include <reprocs/linalg/index_sets.hpp>

namespace reprocs::detail {

/// Follows, window by window, how each channel's entries were judged.
class ChannelWatch {
 public:
  template <class Scalar>
  void observe(const Window<Scalar>& window) {
    const History<Scalar>& history = window.history();
    const Index channels = window.channels();
    if (lasting_.size() != channels) lasting_.setZero(channels);
    outliers_.setZero(channels);
    inliers_.setZero(channels);
    const Index frames = std::min(window.size(), history.size());
    for (Index t = 1; t <= frames; ++t) {
      tally(history.entries(history.size() - t).data(), outliers_.data(), inliers_.data(), channels);
    }
    for (Index i = 0; i < channels; ++i) {
      const int run =
          outliers_[i] > inliers_[i] ? std::min(lasting_[i], longest) + static_cast<int>(frames) : lasting_[i];
      lasting_[i] = inliers_[i] > 3 * outliers_[i] ? 0 : run;
    }
  }

  /// Of the last window.
  [[nodiscard]] const Vector<std::uint16_t>& inliers() const { return inliers_; }

  /// The channels with an outlier in the last window.
  [[nodiscard]] IndexList flagged() const {
    IndexList channels;
    select(
        outliers_.size(), [this](Index i) { return outliers_[i] > 0; }, channels);
    return channels;
  }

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

  static void tally(const std::uint8_t* __restrict entries, std::uint16_t* __restrict outliers,
                    std::uint16_t* __restrict inliers, Index channels) {
    in_runs(channels, [=](Index i) {
      outliers[i] = static_cast<std::uint16_t>(outliers[i] + (entries[i] == Entry::outlier ? 1 : 0));
      inliers[i] = static_cast<std::uint16_t>(inliers[i] + (entries[i] == Entry::inlier ? 1 : 0));
    });
  }

  Vector<int> lasting_;
  Vector<std::uint16_t> outliers_;
  Vector<std::uint16_t> inliers_;
};

}  // namespace reprocs::detail
