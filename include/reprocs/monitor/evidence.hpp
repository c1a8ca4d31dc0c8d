#pragma once

#include <algorithm>
#include <cstdint>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/finite.hpp>
#include <reprocs/core/frame_reader.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// One number per channel.
using Values = Eigen::ArrayXd;

/// A row and what the tracker made of it, in double.
struct Evidence {
  Values values;                 ///< 0 at gaps.
  Values fit;                    ///< Step::low_rank.
  Vector<std::uint8_t> entries;  ///< One `Entry` per channel.
  IndexList missing;             ///< The same as lists. They are not saved.
  IndexList outliers;
  bool has_fit = false;  ///< The tracker had more inliers than directions.

  Index row = 0;        ///< Its number in this recording.
  bool frozen = false;  ///< Nothing may be learned from it.
  Status status = Status::ok;
  Index rank = 0;
  bool changed = false;  ///< The tracker has detected a change at this row.
  Index change_began = 0;

  [[nodiscard]] bool observed(Index channel) const { return entries[channel] != Entry::missing; }
  [[nodiscard]] bool flagged(Index channel) const { return entries[channel] == Entry::outlier; }
  /// The tracker found most of the row wild.
  [[nodiscard]] bool corrupt() const { return status == Status::undetermined && !outliers.empty(); }

  /// Throws InvalidInput unless the frame and the step both describe `channels` channels.
  template <class Scalar>
  void read(const VectorView<Scalar>& frame, const Step<Scalar>& step, Index channels) {
    require_channels(frame.size(), channels);
    require_channels(step.low_rank.size(), channels, "step");
    if (!lists_channels(step.support, channels) || !lists_channels(step.missing, channels)) {
      throw InvalidInput(text("the step's channel lists must ascend and stay below ", channels));
    }
    values = frame.template cast<double>();
    fit = step.low_rank.template cast<double>();
    entries.setConstant(channels, Entry::inlier);
    for (const Index channel : step.support) entries[channel] = Entry::outlier;
    missing = step.missing;
    for (const Index channel : step.missing) mark_gap(channel);
    outliers = step.support;
    if (!missing.empty()) std::erase_if(outliers, [this](Index channel) { return !observed(channel); });
    row = step.frame;
    status = step.status;
    rank = step.coefficients.size();
    changed = step.change_detected;
    change_began = step.change_began;
    has_fit = status != Status::warming_up && status != Status::undetermined &&
              channels - count(missing) - count(outliers) > rank;
  }

  [[nodiscard]] bool has_size(Index channels) const {
    return values.size() == channels && fit.size() == channels && entries.size() == channels;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("values", values);
    archive("fit", fit);
    archive("entries", entries);
    archive("has_fit", has_fit);
    archive("row", row);
    archive("status", status);
  }

 private:
  void mark_gap(Index channel) {
    entries[channel] = Entry::missing;
    values[channel] = 0;
  }
};

inline Index checked_channels(Index channels) {
  require_between("channels", channels, 1, Index{1} << 30U);
  return channels;
}

}  // namespace reprocs::detail
