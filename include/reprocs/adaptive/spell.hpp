#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <reprocs/adaptive/channel_habits.hpp>

namespace reprocs::detail {

/// A channel's latest run of rows without an ordinary reading: its one state machine.
///
/// A channel is *trusted* outside a spell, *doubted* while its readings are being replaced, and *accepted* once they
/// have outlasted whatever vouched against them. The first ordinary reading ends the spell. `now` numbers the rows.
template <class Scalar>
class Spell {
 public:
  using Habits = ChannelHabits<Scalar>;

  [[nodiscard]] bool doubted(std::uint64_t now) const { return end_ == now && replaced_ > 0; }
  [[nodiscard]] bool accepted(std::uint64_t now) const { return accepted_ && end_ == now; }

  /// Whether an earlier spell was long enough to have settled somewhere.
  [[nodiscard]] bool has_settled() const { return returns_ > 0; }

  /// Whether a reading that is past the Gaussian bound is an outlier. `widening` scales the bounds.
  [[nodiscard]] bool out_of_bounds(const Comparison<Scalar>& reading, const Habits& habits, Scalar widening,
                                   std::uint64_t now) const {
    const Index i = reading.channel;
    const Scalar size = reading.distance() / widening;
    if (size > habits.level_bound(i) && habits.vouched_for(i)) return true;
    // A heavy tail excuses only values like those that the channel has shown.
    const bool novel = habits.novel(i, reading.value);
    const Scalar fresh = novel ? habits.gaussian_bound()[i] : habits.sudden_bound(i);
    // Where errors last, a reading close to a recent one is no outlier.
    if (end_ != now) return size > fresh && !(habits.persistent(i) && reading.move < widening * fresh);
    if (replaced_ > 0 && novel && 2 * reading.distance() > onset_) return true;
    return size > std::min(fresh * std::sqrt(Scalar{1 + rows_}), habits.level_bound(i));  // As a random walk strays.
  }

  /// Whether anything vouches for another value than this one, which is out of bounds.
  [[nodiscard]] bool replaceable(const Comparison<Scalar>& reading, const Habits& habits, std::uint64_t now) const {
    const Index i = reading.channel;
    const bool vouched = habits.vouched_for(i);
    if (accepted(now)) return false;
    if (returns_ >= returns_to_a_state + (vouched ? 1 : 0) && alike(settled_at_, reading, habits)) return false;
    if (vouched) return true;
    if (!doubted(now)) return !habits.often_doubted(i);
    if (restless_ >= most_restless) return false;
    return replaced_ < brief || (rows_ < own_past_horizon && !habits.steps_to(i, reading.value));
  }

  /// A row without a usable reading.
  void extend(std::uint64_t now) {
    const float going = end_ == now ? 1 : 0;  // No branch, since scattered outliers would make it a coin toss.
    rows_ = going * rows_ + 1;
    replaced_ *= going;
    restless_ *= going;
    accepted_ = accepted(now);
    end_ = now + 1;
  }

  /// A reading is replaced. Returns whether it is the spell's first.
  bool doubt(const Comparison<Scalar>& reading, const Habits& habits, bool learning, std::uint64_t now) {
    extend(now);
    const bool first = replaced_ == 0;
    onset_ = first ? reading.distance() : onset_;
    restless_ += std::abs(reading.error - last_error_) > habits.gaussian_bound()[reading.channel] ? 1.0F : 0.0F;
    last_error_ = reading.error;
    if (++replaced_ == brief && learning) settle(reading, habits);
    last_value_ = reading.value;
    return first;
  }

  /// A reading that is out of bounds is kept.
  void accept(std::uint64_t now) {
    extend(now);
    accepted_ = true;
    replaced_ = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("end", end_);
    archive("rows", rows_);
    archive("replaced", replaced_);
    archive("restless", restless_);
    archive("returns", returns_);
    archive("onset", onset_);
    archive("last_error", last_error_);
    archive("last_value", last_value_);
    archive("settled_at", settled_at_);
    archive("accepted", accepted_);
  }

 private:
  static constexpr float own_past_horizon = 50;   // The rows for which a channel's own past can vouch for it.
  static constexpr float brief = 8;               // The same where the past is no guide: enough for a burst of spikes.
  static constexpr float most_restless = 5;       // A channel that keeps jumping is livelier than its past was.
  static constexpr float returns_to_a_state = 2;  // Spells that settle alike, as when a pump is off.
  static constexpr Scalar settled_alike = Scalar{0.15F};  // Of the distance.

  static bool alike(Scalar value, const Comparison<Scalar>& reading, const Habits& habits) {
    const Index i = reading.channel;
    const Scalar tolerance = habits.vouched_for(i) ? habits.gaussian_bound()[i] : settled_alike * reading.distance();
    return std::abs(reading.value - value) <= tolerance;
  }

  /// A burst that is played again, as in looped data, comes to the same value without resting there.
  void settle(const Comparison<Scalar>& reading, const Habits& habits) {
    const bool returned = alike(settled_at_, reading, habits) && alike(last_value_, reading, habits);
    returns_ = returned ? returns_ + 1 : 1;
    if (habits.wild(reading.channel, reading.value)) returns_ = 0;  // A logger's error value is no state.
    settled_at_ = reading.value;
  }

  std::uint64_t end_ = 0;  // The row after the spell's last.
  float rows_ = 0;         // Gaps included.
  float replaced_ = 0;
  float restless_ = 0;  // Replaced readings that were also far from the one before.
  float returns_ = 0;   // Spells in a row that settled alike.
  Scalar onset_ = 0;    // The distance of the first replaced reading.
  Scalar last_error_ = 0;
  Scalar last_value_ = 0;
  Scalar settled_at_ = 0;
  bool accepted_ = false;
};

}  // namespace reprocs::detail
