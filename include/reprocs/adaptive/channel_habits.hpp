#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <reprocs/adaptive/leave_one_out.hpp>
#include <reprocs/adaptive/own_past.hpp>
#include <reprocs/adaptive/seen_values.hpp>
#include <reprocs/adaptive/tail_bound.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/noise_edge.hpp>

namespace reprocs::detail {

/// What each channel has been seen to do, in the input's units. It outlasts any one model.
template <class Scalar>
class ChannelHabits {
 public:
  using Bound = TailBound<Scalar>;
  using Array = typename Bound::Array;

  /// `spread` is each channel's root mean square under the model, and `inflation` its 1 / (1 - leverage).
  void prepare(const Model<Scalar>& model, const Vector<Scalar>& spread, const Array& inflation) {
    const Array noise = static_cast<Scalar>(working_noise(model)) * inflation.sqrt();
    const Vector<Scalar> own = model.scale.cwiseProduct(spread).cwiseMin(largest);
    least_ =
        Bound::sigmas * rounding_errors(own, model.mean).cwiseMax(static_cast<Scalar>(model.entry_error) * model.scale);
    modelled_ = (Bound::sigmas * noise * model.scale.array()).max(least_).min(largest);
    explained_ = spread.array() > least_explained * noise;
    for (Array* scratch : {&errors_, &last_errors_, &moves_, &work_}) scratch->resize(model.channels());
    if (channels() != model.channels()) start(model, own);
    find_vouched();
  }

  [[nodiscard]] Index channels() const { return onsets_.size(); }
  [[nodiscard]] const OwnPast<Scalar>& past() const { return past_; }
  [[nodiscard]] const SeenValues<Scalar>& seen() const { return seen_; }

  /// The bound on the surprise e - ê, if that were Gaussian.
  [[nodiscard]] const Array& gaussian_bound() const { return gaussian_; }

  /// The bounds with the tail that the channel has: on the surprise, and on the error from the fit alone.
  [[nodiscard]] Scalar sudden_bound(Index i) const { return std::max(sudden_.bound()[i], gaussian_[i]); }
  [[nodiscard]] Scalar level_bound(Index i) const { return std::max(level_.bound()[i], sudden_bound(i)); }

  /// Whether the other channels predict this one closely, and leave nothing that lasts.
  [[nodiscard]] bool vouched_for(Index i) const { return vouched_[i]; }

  /// Whether its errors last, so that a reading close to the one before is no surprise, whatever the fit does.
  [[nodiscard]] bool persistent(Index i) const { return past_.persistence()[i] >= most_persistence; }

  /// Whether a channel that holds still between steps could have stepped to this value. A gauge that had frozen, or has
  /// never moved, could step to any.
  [[nodiscard]] bool steps_to(Index i, Scalar value) const {
    if (gaussian_[i] <= 2 * seen_.step(i)) return seen_.on_grid(i, value);
    return gaussian_[i] <= 2 * least_[i] || (modelled_[i] <= 4 * least_[i] && !explained_[i]);
  }

  /// Whether a value is like none that the channel has shown.
  [[nodiscard]] bool novel(Index i, Scalar value) const {
    return seen_.beyond(i, value) > novel_ranges * seen_.range(i);
  }

  /// Whether it is further still, in a channel that has varied.
  [[nodiscard]] bool wild(Index i, Scalar value) const {
    return seen_.range(i) > wild_ranges * least_[i] && seen_.beyond(i, value) / wild_ranges > seen_.range(i);
  }

  /// Whether it is doubted far more often than the channels that the others explain.
  [[nodiscard]] bool often_doubted(Index i) const { return onsets_[i] > usual_onsets_; }
  void count_onset(Index i) { ++onsets_[i]; }

  /// Learns from a reading past the Gaussian bound. An `accepted` one passed the heavy-tailed bound too.
  void learn_tail(const Comparison<Scalar>& reading, bool accepted) {
    const Index i = reading.channel;
    seen_.add(i, reading.value);
    if (!accepted) return sudden_.add(i, reading.surprise());
    sudden_.admit(i, reading.distance());
    level_.admit(i, reading.error);
    onsets_[i] = std::max<Scalar>(onsets_[i] - 1, 0);
  }

  /// Learns from the bulk of a frame that stands for `weight` frames. `unread` lists its gaps and outliers.
  void learn_bulk(const LeaveOneOut<Scalar>& fits, const Step<Scalar>& step, const IndexList& unread, Scalar weight,
                  bool exact) {
    fits.compare(step, errors_, last_errors_, moves_);
    for (const Index i : step.support) errors_[i] += step.sparse[i];
    work_ = (errors_ - past_.persistence() * last_errors_ - past_.inertia() * moves_).abs().min(largest);
    for (const Index i : unread) {
      // An outlier within the bound still counts, so that the bound does not depend on the sensitivity.
      if (work_[i] > gaussian_[i] || step.sparse[i] == 0) work_[i] = errors_[i] = last_errors_[i] = moves_[i] = 0;
    }
    sizes_ = (sizes_ + weight * work_.min(sudden_.bound())).min(largest);
    work_ = (work_ <= gaussian_).template cast<Scalar>() * work_.min(sudden_.bound()) / sudden_.bound();
    sudden_.add(work_, weight);
    work_ = level_.bound().inverse();
    errors_ = (errors_ * work_).max(-level_growth).min(level_growth);
    last_errors_ = (last_errors_ * work_).max(-level_growth).min(level_growth);
    moves_ = (moves_ * work_).max(-largest_move).min(largest_move);
    level_.add(errors_, weight);
    if (!exact) past_.add(last_errors_, moves_, errors_, weight);
    frames_ += weight;
  }

  void learn_values(const Step<Scalar>& step, const IndexList& unread) { seen_.add(work_ = step.cleaned, unread); }

  /// Brings the bounds up to date, this many frames after the last time. Before the `first`, nothing was known of the
  /// channels' past, so those surprises were too large to be worth keeping.
  void refresh(Scalar elapsed, bool first) {
    const Scalar kept = 1 - elapsed / memory;
    past_.refresh(kept);
    find_vouched();
    // After a change the model learns the noise anew, and so shows when the bounds are out of date.
    const Array& most = errors_ = vouched_.select(heaviest_tail * modelled_, largest);
    const auto least = (lightest_tail * modelled_).max(least_);
    const Array& least_sudden = moves_ = (least * (1 - past_.persistence()) * (1 - past_.inertia())).max(least_);
    sudden_.refresh(least_sudden, most, first ? first_share : kept, work_);
    level_.refresh(least, most, kept, work_);
    sizes_ = sizes_.min(most * (frames_ / bound_per_size)).max(least_ / 1000) * kept;
    frames_ *= kept;
    if (first || frames_ < 1) sizes_ /= std::exchange(frames_, Scalar{1});
    // A gauge that rounds, or a switch, may always move by one step.
    gaussian_ = (sizes_ * (bound_per_size / frames_)).max(least_sudden).max((Scalar{1.5F} * seen_.steps()).min(most));
    seen_.forget(elapsed / range_memory);

    onsets_ = (onsets_ * kept).max(Scalar{1e-6F});
    const Scalar explained_onsets =
        explained_.select(onsets_, 0).sum() / static_cast<Scalar>(std::max<Index>(explained_.count(), 1));
    usual_onsets_ = spare_onsets + std::max(usual_onset_rate * frames_, onsets_over_explained * explained_onsets);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sudden", sudden_);
    archive("level", level_);
    archive("gaussian", gaussian_);
    archive("sizes", sizes_);
    archive("past", past_);
    archive("seen", seen_);
    archive("onsets", onsets_);
    archive("usual_onsets", usual_onsets_);
    archive("frames", frames_);
    for (const Index size :
         {sudden_.channels(), level_.channels(), gaussian_.size(), sizes_.size(), past_.channels(), seen_.channels()}) {
      archive.expect(size == channels(), "the channels' habits");
    }
  }

 private:
  static constexpr Scalar largest = SeenValues<Scalar>::largest;
  static constexpr Scalar largest_move = 1e15F;  // In bounds, so that squares can be summed.
  static constexpr Scalar bound_per_size = Scalar{1.2533F} * Bound::sigmas;  // A Gaussian's mean size is √(2 / π).

  static constexpr Scalar memory = 1000;                // In frames.
  static constexpr Scalar range_memory = 20'000;        // Rare values must be known again when they come.
  static constexpr Scalar first_share = Scalar{1e-4F};  // What is kept of the first surprises.
  static constexpr Scalar level_growth = 2;  // An error that came gradually counts for up to this many bounds.

  static constexpr Scalar first_range = 2;       // Standard deviations on either side.
  static constexpr Scalar novel_ranges = 0.125;  // About 1 standard deviation beyond the range,
  static constexpr Scalar wild_ranges = 20;      // and about 100.

  static constexpr Scalar least_explained = 3;     // A channel's spread over its error: the others explain 90% of it.
  static constexpr Scalar most_persistence = 0.5;  // Of errors that do not count as lasting.
  static constexpr Scalar exact_bound = 20;        // A bound below this many times least_ is only rounding error.
  static constexpr Scalar lightest_tail = 0.5;     // The bounds, over what the model's noise implies.
  static constexpr Scalar heaviest_tail = 6;

  // The spells allowed: a few, plus a share of the frames or a multiple of the explained channels' mean.
  static constexpr Scalar spare_onsets = 5;
  static constexpr Scalar usual_onset_rate = Scalar{0.01F};
  static constexpr Scalar onsets_over_explained = 2;

  void start(const Model<Scalar>& model, const Vector<Scalar>& own) {
    seen_ = SeenValues<Scalar>(model.mean, first_range * own);
    sudden_ = level_ = Bound(modelled_);
    gaussian_ = modelled_;
    sizes_ = modelled_ * (frames_ / bound_per_size);
    past_ = OwnPast<Scalar>(model.channels());
    onsets_.setZero(model.channels());
  }

  /// A model that leaves lasting errors on the channels it explains is too rough to vouch for any. Errors that are only
  /// rounding may well last.
  void find_vouched() {
    const Array& lasting = last_errors_ =
        (explained_ && modelled_ > exact_bound * least_).select(past_.persistence(), 0);
    const bool white =
        lasting.sum() <= static_cast<Scalar>(white_correlation) * static_cast<Scalar>(explained_.count());
    vouched_ = explained_ && lasting < (white ? most_persistence : 0);
  }

  Bound sudden_;
  Bound level_;
  Array gaussian_;
  Array sizes_;  // The sum of the surprises' sizes.
  OwnPast<Scalar> past_;
  SeenValues<Scalar> seen_;
  Array onsets_;  // Of spells of replaced readings.
  Scalar usual_onsets_ = std::numeric_limits<Scalar>::max();
  Scalar frames_ = Bound::prior_frames;  // What the sums are worth.

  // Derived from the model.
  Array least_;     // No bound is below this: rounding error, or the error of the basis.
  Array modelled_;  // The bound that the model's noise implies.
  Mask explained_;
  Mask vouched_;

  Array errors_;  // Scratch, from here on.
  Array last_errors_;
  Array moves_;
  Array work_;
};

}  // namespace reprocs::detail
