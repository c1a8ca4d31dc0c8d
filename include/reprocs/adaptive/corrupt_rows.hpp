#pragma once

#include <algorithm>

#include <reprocs/adaptive/channel_habits.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/linalg/index_sets.hpp>

namespace reprocs::detail {

/// Finds rows in which most channels are off by far more than any change of the system would put them.
///
/// A logger's error value repeats itself. Such rows that keep changing are readings after all, as when a plant that was
/// off during the warm-up starts.
template <class Scalar>
class CorruptRows {
 public:
  void prepare(Index channels) { reserve_channels(channels, wild_); }

  /// Only the frame's `gross` entries can be wild.
  bool inspect(const Frame<Scalar>& frame, const IndexList& gross, const ChannelHabits<Scalar>& habits) {
    wild_.clear();
    for (const Index i : gross) {
      if (habits.wild(i, frame.values[i])) wild_.push_back(i);
    }
    if (count(wild_) < 2 || 2 * count(wild_) <= frame.values.size() - count(frame.missing)) wild_.clear();
    value_ = 0;
    for (const Index i : wild_) value_ += frame.values[i] / static_cast<Scalar>(2 * count(wild_));
    found_ = !wild_.empty() && (!frame.follows || changes_ < most_changes);
    return found_;
  }

  [[nodiscard]] bool found() const { return found_; }
  [[nodiscard]] const IndexList& entries() const { return wild_; }

  /// The frame just inspected was part of the stream.
  void follow() {
    changes_ = wild_.empty() ? 0 : std::min(changes_, most_changes) + (value_ != last_value_ ? 1 : 0);
    last_value_ = value_;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("last_value", last_value_);
    archive("changes", changes_);
  }

 private:
  static constexpr int most_changes = 8;

  Scalar last_value_ = 0;
  int changes_ = 0;  // Of the wild values' mean, in the present run of such rows.
  IndexList wild_;
  Scalar value_ = 0;
  bool found_ = false;
};

}  // namespace reprocs::detail
