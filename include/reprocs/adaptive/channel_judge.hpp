#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <reprocs/adaptive/channel_habits.hpp>
#include <reprocs/adaptive/leave_one_out.hpp>
#include <reprocs/adaptive/spell.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// Decides which readings are replaced: those far both from the other channels' fit and from what the channel's own
/// past adds to it, for as long as either can vouch for another value. docs/adaptive.md has the equations.
template <class Scalar>
class ChannelJudge {
 public:
  using Array = typename TailBound<Scalar>::Array;

  /// An outlier lies `sigmas` standard deviations out, in a channel whose errors are Gaussian.
  void prepare(const Model<Scalar>& model, const Vector<Scalar>& spread, double sigmas) {
    strictness_ = static_cast<Scalar>(sigmas) / TailBound<Scalar>::sigmas;
    fits_.prepare(model);
    habits_.prepare(model, spread, fits_.inflation());
    spells_.resize(static_cast<std::size_t>(model.channels()));
    sizes_.resize(model.channels());
    odd_.reserve(spells_.size());
    reserve_channels(model.channels(), stray_, unread_);
    find_least_residuals(model);
  }

  /// Looks at a finished fit, which left out step.support and has no residual above `peak`.
  /// Returns the worst suspect that has pulled the fit toward itself, or -1.
  Index inspect(const Frame<Scalar>& frame, const Step<Scalar>& step, Scalar peak) {
    follows_ = frame.follows;
    widening_ = 1;
    widened_ = false;
    find_odd_readings(frame, step, peak);
    if (!odd_.empty() && (peak * TailBound<Scalar>::sigmas > least_residual_ || 2 * odd_.size() > spells_.size())) {
      widen_to_frame(frame, step);
    }
    Index worst = -1;
    Scalar worst_excess = 0;
    for (OddReading& reading : odd_) {
      reading.verdict = out_of_bounds(reading) ? Verdict::outlier : Verdict::tail;
      // Among few channels, one spike can be what makes the whole frame look wide.
      const bool suspect = reading.verdict == Verdict::outlier || (widened_ && step.support.empty());
      if (!reading.fitted || !suspect || fits_.inflation()[reading.channel] < least_pull) continue;
      const Scalar excess = reading.distance() / habits_.gaussian_bound()[reading.channel];
      if (excess > worst_excess) worst = reading.channel;
      worst_excess = std::max(worst_excess, excess);
    }
    return worst;
  }

  /// Turns the entries that the fit left out into the outliers, with their replacements, and the readings kept.
  void decide(const Frame<Scalar>& frame, Step<Scalar>& step) {
    stray_.clear();
    for (OddReading& reading : odd_) {
      if (reading.verdict == Verdict::tail) continue;
      const Index i = reading.channel;
      if (follows_ && !at(spells_, i).replaceable(reading, habits_, now_)) {
        reading.verdict = Verdict::accepted;
        if (at(spells_, i).doubted(now_)) step.absorbed.push_back(i);
        continue;
      }
      const Scalar expected = reading.fit + reading.expected;
      step.cleaned[i] = habits_.vouched_for(i) ? expected : habits_.seen().nearest(i, expected);
      step.sparse[i] = reading.value - step.cleaned[i];
      step.residual[i] = 0;
      stray_.push_back(i);
    }
    subtract(step.support, stray_, step.kept);
    step.support = stray_;
    for (const Index i : step.kept) {
      step.cleaned[i] = frame.values[i];
      step.sparse[i] = 0;
    }
  }

  /// The frame just decided was part of the stream. An `exact` one holds nothing but rounding error to learn from.
  void follow(const Model<Scalar>& model, const Step<Scalar>& step, bool learning, bool exact) {
    learning = learning && step.status != Status::undetermined;
    for (const OddReading& reading : odd_) follow_reading(reading, learning);
    if (learning) learn(model, step, exact);
    for (const Index i : step.missing) {
      at(spells_, i).extend(now_);
      odd_.push_back(
          {fits_.compare(i, step.low_rank[i], step.low_rank[i], false, &habits_.past()), false, Verdict::outlier});
    }
    fits_.advance(step);
    for (const Index i : step.kept) fits_.correct(i, step.low_rank[i], step.cleaned[i] - step.low_rank[i]);
    for (const OddReading& reading : odd_) {
      if (reading.verdict == Verdict::outlier) fits_.correct(reading.channel, reading.fit, reading.expected);
    }
    ++now_;
  }

  /// A frame went by that says nothing of any channel.
  void skip() {
    for (Spell<Scalar>& spell : spells_) spell.extend(now_);
    ++now_;
  }

  /// Whether a channel that the others do not predict has had a long spell replaced. It may be a state of its own.
  [[nodiscard]] bool has_lone_spells() const {
    for (Index i = 0; i < habits_.channels(); ++i) {
      if (at(spells_, i).has_settled() && !habits_.vouched_for(i)) return true;
    }
    return false;
  }

  [[nodiscard]] const ChannelHabits<Scalar>& habits() const { return habits_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("fits", fits_);
    archive("habits", habits_);
    archive("spells", spells_);
    archive("now", now_);
    archive("learned", learned_);
  }

 private:
  enum class Verdict : std::uint8_t { tail, outlier, accepted };

  /// A reading beyond its channel's Gaussian bound: a candidate outlier.
  struct OddReading : Comparison<Scalar> {
    bool fitted = false;
    Verdict verdict = Verdict::tail;
  };

  static constexpr Scalar least_pull = Scalar{1.02F};  // As an inflation: a leverage of 2%.
  static constexpr double wide_frame = 2;              // A frame's own scale counts from this many times the usual.

  // The bulk of the errors is well known from a sample of the frames. The strides are coprime to 7, 24 and 288.
  static constexpr std::uint64_t young_frames = 100;
  static constexpr std::uint64_t bulk_stride = 5;
  static constexpr std::uint64_t exact_stride = 25;
  static constexpr std::uint64_t young_refresh = 25;
  static constexpr std::uint64_t mature_refresh = 50;

  [[nodiscard]] const OwnPast<Scalar>* past() const { return follows_ ? &habits_.past() : nullptr; }

  /// The residuals, in model units, that put an entry's error beyond the Gaussian bound.
  void find_least_residuals(const Model<Scalar>& model) {
    least_residuals_ = (habits_.gaussian_bound() / fits_.inflation() / model.scale.array()).min(largest_safe<Scalar>);
    least_residual_ = least_residuals_.minCoeff();
  }

  void find_odd_readings(const Frame<Scalar>& frame, const Step<Scalar>& step, Scalar peak) {
    const Scalar share = std::min(strictness_, Scalar{1});
    stray_.clear();
    if (peak > share * least_residual_ && step.status != Status::undetermined) {
      select(
          step.residual.size(),
          [share, residual = step.residual.data(), least = least_residuals_.data()](Index i) {
            return std::abs(residual[i]) > share * least[i];
          },
          stray_);
    }
    odd_.clear();
    const auto consider = [&](Index i, bool fitted) {
      const Comparison<Scalar> reading = fits_.compare(i, frame.values[i], step.low_rank[i], fitted, past());
      if (reading.distance() > share * habits_.gaussian_bound()[i]) odd_.push_back({reading, fitted});
    };
    auto left_out = step.support.begin();
    for (const Index i : stray_) {
      for (; left_out != step.support.end() && *left_out < i; ++left_out) consider(*left_out, false);
      consider(i, true);
    }
    for (; left_out != step.support.end(); ++left_out) consider(*left_out, false);
  }

  /// What most channels do at once is no outlier.
  void widen_to_frame(const Frame<Scalar>& frame, const Step<Scalar>& step) {
    constexpr auto wide = static_cast<Scalar>(wide_frame / median_to_sigma / TailBound<Scalar>::sigmas);
    const Index observed = frame.values.size() - count(frame.missing);
    const Index ignored =
        2 * count(step.support) <= observed ? count(step.support) : 0;  // A minority that is outliers.
    const Index judged = observed - ignored;
    const Index at_most =
        (step.residual.array().abs() > wide * least_residuals_).count() + count(step.support) - ignored;
    if (judged < 3 || 2 * at_most <= judged) return;

    const auto size = [&](Index i, bool fitted) {
      return fits_.compare(i, frame.values[i], step.low_rank[i], fitted, past()).distance() /
             habits_.gaussian_bound()[i];
    };
    for (Index i = 0; i < sizes_.size(); ++i) sizes_[i] = size(i, true);
    for (const Index i : step.support) sizes_[i] = ignored > 0 ? 0 : size(i, false);
    for (const Index i : frame.missing) sizes_[i] = 0;
    widened_ = 2 * (sizes_.array() > wide).count() > judged;
    if (!widened_) return;
    sizes_ = sizes_.cwiseMin(largest_safe<Scalar>);
    const double own = TailBound<Scalar>::sigmas * robust_scale<Scalar>(sizes_, sizes_.size() - judged);
    widening_ = std::max(widening_, static_cast<Scalar>(own));
  }

  [[nodiscard]] bool out_of_bounds(const OddReading& reading) const {
    if (widening_ >= largest_safe<Scalar>) return false;  // Most channels have moved for the first time.
    const Scalar widening = strictness_ * widening_;
    if (!follows_) return reading.distance() / widening > habits_.level_bound(reading.channel);
    return at(spells_, reading.channel).out_of_bounds(reading, habits_, widening, now_);
  }

  void follow_reading(const OddReading& reading, bool learning) {
    Spell<Scalar>& spell = at(spells_, reading.channel);
    if (reading.verdict == Verdict::outlier) {
      if (spell.doubt(reading, habits_, learning, now_) && learning) habits_.count_onset(reading.channel);
      return;
    }
    const bool accepted = reading.verdict == Verdict::accepted;
    if (learning && (accepted || !widened_)) habits_.learn_tail(reading, accepted && !spell.accepted(now_));
    if (accepted) spell.accept(now_);
  }

  void learn(const Model<Scalar>& model, const Step<Scalar>& step, bool exact) {
    const bool young = ++learned_ <= young_frames;
    const std::uint64_t stride = exact ? exact_stride : young ? 1 : bulk_stride;
    if (learned_ % stride == 0) {
      unite(step.support, step.missing, unread_);
      if (!widened_) habits_.learn_bulk(fits_, step, unread_, static_cast<Scalar>(stride), exact);
      habits_.learn_values(step, unread_);
    }
    const std::uint64_t period = young ? young_refresh : mature_refresh;
    if (learned_ % period != 0) return;
    habits_.refresh(static_cast<Scalar>(period), learned_ == period);
    find_least_residuals(model);
  }

  LeaveOneOut<Scalar> fits_;
  ChannelHabits<Scalar> habits_;
  std::vector<Spell<Scalar>> spells_;
  std::uint64_t now_ = 1;  // The number of the row in hand.
  std::uint64_t learned_ = 0;

  Scalar strictness_ = 1;
  Array least_residuals_;
  Scalar least_residual_ = 0;

  // Of the frame in hand.
  bool follows_ = false;
  bool widened_ = false;
  Scalar widening_ = 1;
  std::vector<OddReading> odd_;
  Vector<Scalar> sizes_;
  IndexList stray_;
  IndexList unread_;
};

}  // namespace reprocs::detail
