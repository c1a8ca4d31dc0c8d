#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/model/correlation.hpp>

namespace reprocs::detail {

/// One over each value, and 0 for 0.
inline Values inverse_or_zero(const Values& values) {
  return (values >= std::numeric_limits<double>::min()).select(values.inverse(), 0);
}

/// The weighted mean, spread and correlation of a stream's channels, with forgetting. It advances a batch at a time,
/// and works in standard deviations, so that no unit is too large or too small to be squared.
class Covariance {
 public:
  /// The rows of the first batch. A channel with fewer readings has no spread worth the name.
  static constexpr Index first_batch = 16;
  /// In standard deviations. One wild reading must not stretch its channel for the whole memory.
  static constexpr double clip = 20;

  Covariance() = default;
  Covariance(Index channels, double memory)
      : mean_(Values::Zero(channels)),
        spread_(mean_),
        weights_(mean_),
        counts_(mean_),
        correlation_(channels),
        memory_(memory) {
    begin_batch();
  }

  [[nodiscard]] Index channels() const { return mean_.size(); }
  [[nodiscard]] const Values& mean() const { return mean_; }
  /// 0 for a channel that has never varied.
  [[nodiscard]] const Values& spread() const { return spread_; }
  [[nodiscard]] const Correlation& correlation() const { return correlation_; }
  /// How many readings of each channel have been absorbed.
  [[nodiscard]] const Values& counts() const { return counts_; }
  /// How many rows the moments stand on.
  [[nodiscard]] double weight() const { return weights_.maxCoeff(); }
  /// Differs whenever the moments do, as long as one object goes on learning.
  [[nodiscard]] Index revision() const { return rows_; }

  /// The caller has completed the `gaps`. Their estimates lack `gap_variances` (one per gap, or none), which are put
  /// back as in expectation-maximisation. Returns true each time a whole batch's worth has been absorbed.
  bool add(const Values& values, const IndexList& gaps, const Values& gap_variances, double weight) {
    if (count(gaps) == channels() || !(weight > 0)) return false;
    batch_.col(filled_) = values;
    batch_weights_[filled_] = weight;
    for (Index j = 0; j < count(gaps); ++j) {
      ++batch_gaps_[at(gaps, j)];
      if (gap_variances.size() > 0) lacking_[at(gaps, j)] += weight * gap_variances[j];
    }
    ++filled_;
    if (!all_started_) start_channels(gaps);
    if (correlation_.dense()) news_ += weight * news_in(values);
    if (filled_ < batch_.cols() && !stale()) return false;
    const Index length = batch_.cols();
    flush();
    if (rows_ - announced_ < length) return false;
    announced_ = rows_;
    return true;
  }

  /// Absorbs the rows that are waiting, if there are any.
  bool flush() {
    if (filled_ == 0) return false;
    absorb();
    rows_ += filled_;
    begin_batch();
    return true;
  }

  /// Lessens the past's weight, down to that of a first batch.
  void forget(double kept) { weights_ = (kept * weights_).max(weights_.min(real(first_batch))); }

  /// Adds what `other` has absorbed, its weight multiplied by `factor`.
  void merge(const Covariance& other, double factor = 1) {
    const Values share = factor * other.weights_ * inverse_or_zero(weights_ + factor * other.weights_);
    const Values shift = other.mean_ - mean_;
    const Values between = shift * (share * (1 - share)).sqrt();
    const Values mine = spread_ * (1 - share).sqrt();
    const Values theirs = other.spread_ * share.sqrt();
    for (Index i = 0; i < channels(); ++i) spread_[i] = std::hypot(mine[i], theirs[i], between[i]);
    const Values inverse = inverse_or_zero(spread_);
    Correlation added = other.correlation_;
    added.scale(theirs * inverse);
    correlation_.scale(mine * inverse);
    correlation_.add(added);
    correlation_.add(Matrix<double>(between * inverse));
    mean_ += share * shift;
    weights_ += factor * other.weights_;
    counts_ += other.counts_;
    rows_ += other.rows_;
    derive();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("mean", mean_);
    archive("spread", spread_);
    archive("weights", weights_);
    archive("counts", counts_);
    archive("correlation", correlation_);
    archive("memory", memory_);
    archive("rows", rows_);
    archive("announced", announced_);
    archive("batch", batch_);
    archive("batch_weights", batch_weights_);
    archive("batch_gaps", batch_gaps_);
    archive("lacking", lacking_);
    archive("filled", filled_);
    archive("news", news_);
    const Index size = channels();
    archive.expect(size > 0 && spread_.size() == size && weights_.size() == size && counts_.size() == size &&
                       correlation_.channels() == size && announced_ >= 0 && announced_ <= rows_ && rows_ < most_rows,
                   "the moments");
    archive.expect(batch_.rows() == size && batch_weights_.size() == batch_.cols() && batch_gaps_.size() == size &&
                       lacking_.size() == size && filled_ >= 0 && filled_ < batch_.cols(),
                   "the moments' batch");
    if constexpr (Archive::loading) derive();
  }

 private:
  static constexpr Index most_rows = Index{1} << 62U;

  /// A row's mean square in standard deviations. A constant channel that moves is as far out as can be.
  [[nodiscard]] double news_in(const Values& values) const {
    return ((values - mean_).abs() * steepness_).min(clip).square().mean();
  }

  /// Whether the waiting rows would change the moments by much, as they do early on or when a plant switches on. Fills
  /// cannot wait for the end of such a batch. They factorise after each, which the shortest length keeps affordable.
  [[nodiscard]] bool stale() const {
    constexpr double share = 1.0 / 24;
    constexpr Index shortest = 8;
    constexpr Index entries_per_row = 300;
    const Index least = std::max(shortest, channels() * channels() / entries_per_row);
    return rows_ > 0 && filled_ >= least && news_ > share * weight();
  }

  /// Each batch is followed by a factorisation. At its longest, a batch costs about as much as that does.
  void begin_batch() {
    constexpr Index wide_batch = 64;
    const Index longest = correlation_.dense() ? std::max(2 * channels(), 2 * first_batch) : wide_batch;
    const Index length = std::clamp(rows_ / 2, first_batch, longest);
    if (batch_.cols() != length) batch_.setZero(channels(), length);
    batch_weights_.setZero(length);
    batch_gaps_.setZero(channels());
    lacking_.setZero(channels());
    filled_ = 0;
    news_ = 0;
    derive();
  }

  void derive() {
    all_started_ = weights_.minCoeff() > 0;
    steepness_ = spread_.max(std::numeric_limits<double>::min()).inverse();
  }

  /// Nothing could estimate a channel before its first reading, so that reading stands in for the earlier gaps.
  void start_channels(const IndexList& gaps) {
    auto gap = gaps.begin();
    for (Index i = 0; i < channels(); ++i) {
      const bool missing = gap != gaps.end() && *gap == i;
      if (missing) ++gap;
      if (weights_[i] > 0) continue;
      lacking_[i] = 0;
      const double readings = real(filled_) - batch_gaps_[i];
      if (missing) batch_(i, filled_ - 1) = readings > 0 ? batch_(i, filled_ - 2) : 0;
      if (!missing && readings == 1) batch_.row(i).head(filled_ - 1).setConstant(batch_(i, filled_ - 1));
    }
  }

  /// The mean of the middle two if there are two, so that negating the sample negates it.
  static double middle_of(std::vector<double> sample) {
    const auto middle = sample.begin() + count(sample) / 2;
    std::nth_element(sample.begin(), middle, sample.end());
    return sample.size() % 2 == 1 ? *middle : *middle / 2 + *std::max_element(sample.begin(), middle) / 2;
  }

  /// The unit in which each channel's batch is measured and clipped: its spread, unless it has none yet or most of the
  /// batch lies beyond the clip. Then it is the size of those moves.
  [[nodiscard]] Values units() const {
    Values beyond = Values::Zero(channels());
    const Values limit = clip * spread_;
    for (Index t = 0; t < filled_; ++t) {
      in_runs(channels(), [&](Index i) { beyond[i] += std::abs(batch_(i, t) - mean_[i]) > limit[i] ? 1 : 0; });
    }
    Values result = spread_;
    for (Index i = 0; i < channels(); ++i) {
      if (beyond[i] <= (spread_[i] > 0 ? real(filled_) / 2 : 0)) continue;
      std::vector<double> moves;
      for (const double value : batch_.row(i).head(filled_)) {
        if (std::abs(value - mean_[i]) > clip * spread_[i]) moves.push_back(std::abs(value - mean_[i]));
      }
      if (!moves.empty()) result[i] = middle_of(std::move(moves));
    }
    return result;
  }

  void absorb() {
    for (Index i = 0; i < channels(); ++i) {
      if (weights_[i] == 0) mean_[i] = middle_of({batch_.row(i).begin(), batch_.row(i).begin() + filled_});
    }
    const double total = batch_weights_.sum();
    counts_ += real(filled_) - batch_gaps_;
    weights_ = (counts_ > 0).select(weights_.min(memory_) + total, 0);
    const Values share = (total * inverse_or_zero(weights_)).min(1.0);
    const Values unit = units();
    const Values inverse_unit = inverse_or_zero(unit);
    Values shift = Values::Zero(channels());
    for (Index t = 0; t < filled_; ++t) {
      batch_.col(t) = ((batch_.col(t).array() - mean_) * inverse_unit).max(-clip).min(clip);
      shift += batch_weights_[t] / total * batch_.col(t).array();
    }
    // About this centre, the batch's scatter includes what the move of the mean adds to the past's.
    const Values centre = shift * (1 - (1 - share).sqrt());
    const Values past = (1 - share).sqrt() * spread_ * inverse_unit;
    Values scatter = lacking_ * inverse_unit * inverse_unit;
    for (Index t = 0; t < filled_; ++t) scatter += batch_weights_[t] * (batch_.col(t).array() - centre).square();
    const Values deviation = (past.square() + share / total * scatter).sqrt();
    const Values gain = (share / total).sqrt() * inverse_or_zero(deviation);
    for (Index t = 0; t < filled_; ++t) {
      batch_.col(t) = (batch_.col(t).array() - centre) * gain * std::sqrt(batch_weights_[t]);
    }
    correlation_.scale(past * inverse_or_zero(deviation));
    correlation_.add(batch_.leftCols(filled_));
    mean_ += share * shift * unit;
    spread_ = deviation * unit;
  }

  Values mean_;
  Values spread_;
  Values weights_;  // Of the rows since each channel's first reading.
  Values counts_;
  Correlation correlation_;
  double memory_ = 0;
  Index rows_ = 0;
  Index announced_ = 0;  // The rows when add() last returned true.

  bool all_started_ = false;
  Values steepness_;  // One over the spread, and huge for 0.

  Matrix<double> batch_;
  Values batch_weights_;
  Values batch_gaps_;  // Per channel.
  Values lacking_;     // The weighted sum of each channel's gap variances.
  Index filled_ = 0;
  double news_ = 0;  // The weighted sum of the waiting rows' mean squares, in standard deviations.
};

}  // namespace reprocs::detail
