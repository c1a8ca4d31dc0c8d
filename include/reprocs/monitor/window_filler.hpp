#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/carry_over.hpp>
#include <reprocs/monitor/channel_groups.hpp>
#include <reprocs/monitor/cross_section.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/gap_filler.hpp>
#include <reprocs/monitor/moments.hpp>
#include <reprocs/monitor/trace.hpp>

namespace reprocs::detail {

/// Fills one group of channels over a stretch of rows, from both sides, by alternating the two stages. The rows are
/// cut into folds, and each is estimated with the moments of the others, so that the errors which choose the ridge
/// and the weights are held-out errors.
class WindowFiller {
 public:
  WindowFiller(const std::vector<Evidence>& rows, ChannelRange range)
      : rows_(rows),
        range_(range),
        length_(count(rows)),
        folds_(std::clamp<Index>(length_ / std::max<Index>(32, range.size / 3), std::min<Index>(8, length_), 32)),
        cross_section_(range),
        carry_over_(range.size),

        centre_(Values::Zero(range.size)),
        spread_(centre_),
        filled_(range.size, length_),
        estimates_(range.size, length_),
        means_(range.size, folds_),
        trusted_(range.size, length_),
        in_long_gap_(Flags::Constant(range.size, length_, false)),
        seen_(length_),
        exact_(length_) {}

  /// One column per row. Only the entries at gaps are meant to be read.
  const Matrix<double>& run() {
    for (Index i = 0; i < range_.size; ++i) interpolate(i);
    if (in_long_gap_.any()) stream_through_long_gaps();
    for (Index fold = 0; fold < folds_; ++fold) moments_.emplace_back(first_guess(fold), 0.1 * spread_.square());
    for (int sweep = 0; sweep < sweeps && folds_ > 1; ++sweep) {
      for (Index fold = 0; fold < folds_; ++fold) estimate(fold);
      for (Index i = 0; i < range_.size; ++i) train(i);
      carry_over_.refit(0.5);
      for (Index i = 0; i < range_.size; ++i) correct(i);
    }
    return filled_;
  }

 private:
  using Flags = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;
  static constexpr int sweeps = 5;

  [[nodiscard]] Index fold_start(Index fold) const { return (fold * length_ + folds_ - 1) / folds_; }
  [[nodiscard]] double value(Index i, Index t) const { return at(rows_, t).values[range_.first + i]; }
  [[nodiscard]] std::uint8_t entry(Index i, Index t) const { return at(rows_, t).entries[range_.first + i]; }

  [[nodiscard]] double clipped(Index i, double number) const {
    return std::clamp(number, centre_[i] - filling_clip * spread_[i], centre_[i] + filling_clip * spread_[i]);
  }

  /// The start: straight lines between inliers, or the tracker's fit for a channel that has none.
  void interpolate(Index i) {
    std::vector<double> sample;
    for (Index t = 0; t < length_; ++t) {
      trusted_(i, t) = entry(i, t) == Entry::inlier;
      filled_(i, t) = at(rows_, t).fit[range_.first + i];
      if (trusted_(i, t)) sample.push_back(value(i, t));
    }
    if (sample.empty()) return;
    centre_[i] = symmetric_median(sample);
    spread_[i] = winsorized_spread(sample, centre_[i]);
    if (spread_[i] > 0) {  // On rough data, what the tracker flags is a large part of the spread.
      for (Index t = 0; t < length_; ++t) {
        if (entry(i, t) == Entry::outlier) sample.push_back(clipped(i, value(i, t)));
      }
      spread_[i] = winsorized_spread(sample, centre_[i]);
    }
    Index last = -1;
    for (Index t = 0; t < length_; ++t) {
      if (!trusted_(i, t)) continue;
      const double to = clipped(i, value(i, t));
      const double from = last < 0 ? to : filled_(i, last);
      bridge(i, last, t, from, to);
      filled_(i, t) = to;
      last = t;
    }
    bridge(i, last, length_, filled_(i, last), filled_(i, last));
    known_.push_back(i);
  }

  void bridge(Index i, Index left, Index right, double from, double to) {
    for (Index t = left + 1; t < right; ++t) {
      filled_(i, t) = from + (to - from) * real(t - left) / real(right - left);
      in_long_gap_(i, t) = right - left > 100 && entry(i, t) == Entry::missing;
    }
  }

  /// A line across a long gap is a start that the sweeps are slow to forget. Streaming from either end gives a better
  /// one, each direction counting by how much of the channel it has seen.
  void stream_through_long_gaps() {
    const Values total = trusted_.cast<double>().rowwise().sum();
    Values estimates(rows_.front().values.size());
    filled_ = in_long_gap_.select(0, filled_.array());
    for (const bool forward : {true, false}) {
      StreamingGroup group(range_);
      Values passed = Values::Zero(range_.size);
      for (Index k = 0; k < length_; ++k) {
        const Index t = forward ? k : length_ - 1 - k;
        group.push(at(rows_, t), estimates);
        passed += trusted_.col(t).cast<double>();
        for (const Index i : known_) {
          if (in_long_gap_(i, t)) filled_(i, t) += passed[i] / total[i] * clipped(i, estimates[range_.first + i]);
        }
      }
    }
  }

  [[nodiscard]] Batch first_guess(Index fold) const {
    Batch batch(range_.size, fold_start(fold + 1) - fold_start(fold));
    batch.values = filled_.middleCols(fold_start(fold), batch.rows());
    batch.seen = trusted_.middleCols(fold_start(fold), batch.rows()).cast<double>();
    for (Index k = 0; k < batch.rows(); ++k) batch.weights[k] = completeness_weight(batch.seen.col(k));
    return batch;
  }

  /// The first stage, on one fold. Nearer folds count for more, since tables drift.
  void estimate(Index fold) {
    Moments others(range_.size);
    for (Index other = 0; other < folds_; ++other) {
      const double distance = real(std::abs(fold_start(other) - fold_start(fold)));
      if (other != fold)
        others.merge(at(moments_, other), std::exp(-distance / std::max(500.0, 6 * real(range_.size))));
    }
    Gaussian& gaussian = cross_section_.gaussian();
    gaussian.fit(others);
    means_.col(fold) = gaussian.mean();
    Batch batch(range_.size, fold_start(fold + 1) - fold_start(fold));
    for (Index k = 0, t = fold_start(fold); k < batch.rows(); ++k, ++t) {
      nearby_ = (filled_.col(t == 0 ? 1 : t - 1) + filled_.col(t + 1 == length_ ? t - 1 : t + 1)) / 2;
      cross_section_.estimate(at(rows_, t), nearby_, now_);
      estimates_.col(t) = now_.estimate;
      trusted_.col(t) = now_.trusted > 0;
      seen_[t] = now_.seen;
      exact_[t] = now_.exact;
      batch.values.col(k) = now_.completed.max(centre_ - filling_clip * spread_).min(centre_ + filling_clip * spread_);
      batch.seen.col(k) = now_.trusted;
      batch.weights[k] = now_.weight;
    }
    at(moments_, fold) = Moments(batch, gaussian.unexplained());
    gaussian.tune(batch);
  }

  /// Fills before_[t] and after_[t] with what the rows before and after t say of a channel. With `through_gaps`, filled
  /// values count too, unless their whole row is missing.
  void trace(Index i, bool through_gaps = false) {
    usable_.resize(length_);
    const auto follow = [&](std::vector<Trace>& traces, Index first, Index direction) {
      traces.resize(rows_.size());
      Trace running;
      for (Index t = first; t >= 0 && t < length_; t += direction) {
        at(traces, t) = running;
        const bool gap = entry(i, t) == Entry::missing;
        const double number = gap ? filled_(i, t) : value(i, t);
        usable_[t] = gap ? through_gaps && seen_[t] > 0
                         : running.admits(number - estimates_(i, t), !trusted_(i, t), number - centre_[i], spread_[i]);
        if (usable_[t]) running.observe(number, estimates_(i, t), t);
      }
    };
    follow(before_, 0, 1);
    follow(after_, length_ - 1, -1);
  }

  [[nodiscard]] Query query(Index i, Index t) const {
    return {i, t, estimates_(i, t), means_(i, t * folds_ / length_), cross_section_.error()[i], seen_[t]};
  }

  /// Pretends that each observed value lies in a gap, of random length and lopsidedness.
  void train(Index i) {
    trace(i);
    for (Index t = 0; t < length_; ++t) {
      if (!usable_[t]) continue;
      const Index octave = Index{1} << random_.below(CarryOver::octaves);
      Index back = octave - 1 + random_.below(octave);
      Index ahead = back + random_.below(2 * octave);
      if (random_.below(2) == 0) std::swap(back, ahead);
      const Trace sides =
          between(at(before_, std::max<Index>(t - back, 0)), at(after_, std::min(t + ahead, length_ - 1)), t);
      if (!exact_[t]) carry_over_.train(query(i, t), sides, value(i, t));
      if (t % 2 == 0) carry_over_.train_blind(query(i, t), sides, value(i, t));
    }
  }

  /// The second stage, on one channel.
  void correct(Index i) {
    if (!std::binary_search(known_.begin(), known_.end(), i)) return;
    trace(i);
    for (Index t = 0; t < length_; ++t) {
      if (trusted_(i, t)) {
        filled_(i, t) = clipped(i, value(i, t));
      } else {
        filled_(i, t) =
            exact_[t] ? estimates_(i, t) : carry_over_.predict(query(i, t), between(at(before_, t), at(after_, t), t));
      }
    }
    if ((seen_ > 0).all()) return;
    trace(i, true);
    for (Index t = 0; t < length_; ++t) {
      if (trusted_(i, t) || exact_[t] || seen_[t] > 0) continue;
      filled_(i, t) = carry_over_.forecast(query(i, t), between(at(before_, t), at(after_, t), t));
    }
  }

  const std::vector<Evidence>& rows_;
  ChannelRange range_;
  Index length_;
  Index folds_;
  CrossSection cross_section_;
  CarryOver carry_over_;
  Random random_;
  std::vector<Moments> moments_;
  IndexList known_;  // The channels with at least one inlier.
  Values centre_;
  Values spread_;
  Matrix<double> filled_;
  Matrix<double> estimates_;
  Matrix<double> means_;
  Flags trusted_;
  Flags in_long_gap_;
  Values seen_;
  Mask exact_;

  RowEstimate now_;  // Scratch, from here on.
  Values nearby_;
  Mask usable_;
  std::vector<Trace> before_;
  std::vector<Trace> after_;
};

}  // namespace reprocs::detail
