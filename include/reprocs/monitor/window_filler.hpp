#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/carry_over.hpp>
#include <reprocs/monitor/cross_section.hpp>
#include <reprocs/monitor/evidence.hpp>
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
        completeness_(length_),
        exact_(length_) {}

  /// One column per row. Only the entries at gaps are meant to be read.
  const Matrix<double>& run() {
    for (Index i = 0; i < range_.size; ++i) interpolate(i);
    for (Index fold = 0; fold < folds_; ++fold) moments_.emplace_back(first_guess(fold), 0.1 * spread_.square());
    for (int sweep = 0; sweep < sweeps && folds_ > 1; ++sweep) {
      const double persistence = two_sided_persistence();
      for (Index fold = 0; fold < folds_; ++fold) estimate(fold, persistence);
      for (Index i = 0; i < range_.size; ++i) train(i);
      carry_over_.refit(0.5);
      for (Index i = 0; i < range_.size; ++i) correct(i);
    }
    return filled_;
  }

 private:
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
      for (Index k = last + 1; k <= t; ++k) filled_(i, k) = from + (to - from) * real(k - last) / real(t - last);
      last = t;
    }
    filled_.row(i).tail(length_ - 1 - last).setConstant(filled_(i, last));
    known_.push_back(i);
  }

  [[nodiscard]] Batch first_guess(Index fold) const {
    Batch batch(range_.size, fold_start(fold + 1) - fold_start(fold));
    batch.values = filled_.middleCols(fold_start(fold), batch.rows());
    batch.seen = trusted_.middleCols(fold_start(fold), batch.rows()).cast<double>();
    for (Index k = 0; k < batch.rows(); ++k) batch.weights[k] = completeness_weight(batch.seen.col(k));
    return batch;
  }

  /// The regression of a row on the mean of its two neighbours.
  [[nodiscard]] double two_sided_persistence() const {
    const Values scale = (spread_ > 0).select(spread_.inverse(), 0);
    Eigen::ArrayXXd standard = (filled_.array().colwise() * scale).colwise() - centre_ * scale;
    standard = standard.max(-filling_clip).min(filling_clip);
    const double variance = standard.square().sum();
    const double lagged = (standard.leftCols(length_ - 1) * standard.rightCols(length_ - 1)).sum();
    const double correlation = variance > 0 ? std::clamp(lagged / variance, 0.0, 0.999) : 0;
    return 2 * correlation / (1 + square(correlation));
  }

  /// The first stage, on one fold. Nearer folds count for more, since tables drift.
  void estimate(Index fold, double persistence) {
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
      cross_section_.estimate(at(rows_, t), nearby_, persistence, now_);
      estimates_.col(t) = now_.estimate;
      trusted_.col(t) = now_.trusted > 0;
      completeness_[t] = completeness_weight(now_.trusted);
      exact_[t] = now_.exact;
      batch.values.col(k) = now_.completed.max(centre_ - filling_clip * spread_).min(centre_ + filling_clip * spread_);
      batch.seen.col(k) = now_.trusted;
      batch.weights[k] = now_.weight;
    }
    at(moments_, fold) = Moments(batch, gaussian.unexplained());
    gaussian.tune(batch);
  }

  /// Fills before_[t] and after_[t] with what the rows before and after t say of a channel.
  void trace(Index i) {
    usable_.setConstant(length_, false);
    const auto wild = [&](Index t) {
      return t >= 0 && t < length_ && entry(i, t) != Entry::missing &&
             (!trusted_(i, t) || clipped(i, value(i, t)) != value(i, t));
    };
    for (Index t = 0; t < length_; ++t) {
      usable_[t] = entry(i, t) != Entry::missing && (!wild(t) || belongs_in_trace(value(i, t) - centre_[i], spread_[i],
                                                                                  true, wild(t - 1) || wild(t + 1)));
    }
    const auto follow = [&](std::vector<Trace>& traces, Index first, Index direction) {
      traces.resize(rows_.size());
      Trace running;
      for (Index t = first; t >= 0 && t < length_; t += direction) {
        at(traces, t) = running;
        if (usable_[t]) running.observe(value(i, t), estimates_(i, t), t);
      }
    };
    follow(before_, 0, 1);
    follow(after_, length_ - 1, -1);
  }

  [[nodiscard]] Query query(Index i, Index t) const {
    return {i, t, estimates_(i, t), means_(i, t * folds_ / length_), cross_section_.error()[i]};
  }

  /// Pretends that each observed value lies in a gap, of random length and lopsidedness.
  void train(Index i) {
    trace(i);
    for (Index t = 0; t < length_; ++t) {
      if (!usable_[t] || exact_[t]) continue;
      const Index octave = Index{1} << random_.below(CarryOver::octaves);
      Index back = octave - 1 + random_.below(octave);
      Index ahead = back + random_.below(2 * octave);
      if (random_.below(2) == 0) std::swap(back, ahead);
      const Trace sides =
          between(at(before_, std::max<Index>(t - back, 0)), at(after_, std::min(t + ahead, length_ - 1)), t);
      carry_over_.train(query(i, t), sides, value(i, t), completeness_[t]);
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
  Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic> trusted_;
  Values completeness_;
  Mask exact_;

  RowEstimate now_;  // Scratch, from here on.
  Values nearby_;
  Mask usable_;
  std::vector<Trace> before_;
  std::vector<Trace> after_;
};

}  // namespace reprocs::detail
