#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/channel_groups.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/gaussian.hpp>
#include <reprocs/monitor/moments.hpp>
#include <reprocs/monitor/options.hpp>

namespace reprocs {

namespace detail {

/// How odd a row is, summed over groups.
struct Oddness {
  double total = 0;  ///< Of the channels' clipped distances from a cautious prediction.
  double channels = 0;
  double peak = 1;  ///< The most by which a channel passes its own bar, under the sharpest prediction.
};

/// Compares one group of channels with its long past.
class ScoredGroup {
 public:
  ScoredGroup() = default;
  ScoredGroup(ChannelRange range, double memory)
      : range_(range),
        moments_(range.size, memory, std::max<Index>(128, range.size), learning_clip),
        cautious_(range.size, 0.5),
        sharp_(range.size, 0.1),
        bars_(Values::Constant(range.size, least_bar)),
        peaks_(Values::Zero(range.size)),
        memory_(memory) {}

  [[nodiscard]] ChannelRange range() const { return range_; }

  void push(const Evidence& row, Oddness& oddness) {
    read(row);
    const double judged = judged_.sum();
    const double distance = std::sqrt(standard_.square().min(square(learning_clip)).sum() / std::max(judged, 1.0));
    whiten(cautious_);
    oddness.total += whitened_.min(10).sum();
    oddness.channels += judged;
    whiten(sharp_);
    const double excess = judged > 0 ? peak(judged) : 1;
    oddness.peak = std::max(oddness.peak, excess);
    values_ = (seen_ > 0).select(values_, sharp_.mean() + sharp_.spread() * completed_);
    // An incident must not teach the model that incidents are ordinary.
    const double doubt = square(std::max(excess, distance / 1.3));
    odd_rows_ = doubt > 1.2 ? std::min(odd_rows_ + 1, patience + 1) : std::max(odd_rows_ - 2, 0.0);
    if (moments_.add(values_, seen_, completeness_weight(seen_) / (odd_rows_ > patience ? 1 : doubt))) learn();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("range", range_);
    archive("moments", moments_);
    archive("cautious", cautious_);
    archive("sharp", sharp_);
    archive("bars", bars_);
    archive("peaks", peaks_);
    archive("memory", memory_);
    archive("usual", usual_);
    archive("rows", rows_);
    archive("odd_rows", odd_rows_);
    const Index size = range_.size;
    archive.expect(size > 0 && moments_.channels() == size && cautious_.channels() == size &&
                       sharp_.channels() == size && bars_.size() == size && peaks_.size() == size,
                   "an anomaly scorer");
  }

 private:
  static constexpr double learning_clip = 20;
  static constexpr double least_bar = 4;
  static constexpr double patience = 1000;  // An incident that lasts longer is the new normal.

  void read(const Evidence& row) {
    values_ = row.values.segment(range_.first, range_.size);
    seen_ = (row.entries.segment(range_.first, range_.size).array() != Entry::missing).cast<double>();
    judged_ = (moments_.counts() >= 2 * real(RunningMoments::first_batch)).select(seen_, 0);
    sharp_.standardize(values_, 1e3, standard_);
    gaps_.clear();
    for (Index i = 0; i < range_.size; ++i) {
      if (sharp_.spread()[i] == 0 && values_[i] != sharp_.mean()[i]) standard_[i] = learning_clip;  // Its first move.
      if (judged_[i] == 0) gaps_.push_back(i);
    }
    standard_ *= judged_;
  }

  /// Each judged channel's distance from its prediction, in that prediction's standard errors.
  void whiten(Gaussian& gaussian) {
    completed_ = standard_;
    gaussian.complete(gaps_, completed_);
    gaussian.residuals(completed_, whitened_);
    whitened_ = whitened_.abs() * gaussian.diagonal().sqrt() * judged_;
  }

  /// The most by which a channel of `whitened_` passes its bar, and at least 1.
  double peak(double judged) {
    // The ridge inflates the standard errors and a short past shrinks them, so they are rescaled to the real errors.
    const double level = 1.25 * whitened_.sum() / judged;
    if (++rows_ == 1) usual_ = level;
    whitened_ /= std::max(usual_, 1e-3);
    const double excess = std::max((whitened_ / bars_).maxCoeff(), 1.0);
    const double relevance = square(judged / real(range_.size) / excess);  // Incidents and outages say little of it.
    usual_ += relevance * (level - usual_) / std::min(rows_ / 4 + 1, 256.0);
    peaks_ = peaks_.max(whitened_);
    return excess;
  }

  void learn() {
    // A channel that often bursts raises its own bar, step by step. One that is still out does not.
    const double kept = std::exp(-2 * real(moments_.batch().rows()) / std::min(memory_, 20 * rows_ + 1));
    peaks_ = (whitened_ > bars_).select(bars_, peaks_);
    bars_ = (kept * bars_).max(peaks_.min(2.5 * bars_)).max(least_bar);
    peaks_.setZero();
    if (odd_rows_ > patience) moments_.forget(0.25);
    sharp_.tune(moments_.batch());
    moments_.absorb(sharp_.unexplained());
    sharp_.fit(moments_.moments());
    cautious_.fit(moments_.moments());
  }

  ChannelRange range_;
  RunningMoments moments_;
  Gaussian cautious_;  // Its large ridge makes it see distance inside the subspace too.
  Gaussian sharp_;     // Its ridge is the one that predicts best.
  Values bars_;
  Values peaks_;
  double memory_ = 0;
  double usual_ = 0;  // The sharp prediction's recent error, in its own standard errors.
  double rows_ = 0;
  double odd_rows_ = 0;  // Counts up during an incident, and down after it.

  IndexList gaps_;  // Scratch, from here on.
  Values values_;
  Values seen_;
  Values judged_;
  Values standard_;
  Values completed_;
  Values whitened_;
};

/// Scores each row against the stream's long past: about 1 for an ordinary row, more for an anomalous one.
class AnomalyScorer {
 public:
  AnomalyScorer() = default;
  AnomalyScorer(Index channels, const MonitorOptions& options)
      : channels_(detail::checked_channels(channels)), memory_(detail::real(options.memory)) {
    detail::require_between("memory", options.memory, 100, Index{1} << 40U);
    for (const detail::ChannelRange range : detail::channel_groups(channels)) groups_.emplace_back(range, memory_);
  }

  /// Breadth, the smoothed mean distance of the channels from their predictions over its usual value, plus the
  /// logarithm of the worst channel's excess over its own bar. It is 0 for a row with nothing to judge.
  double push(const Evidence& row) {
    detail::Oddness oddness;
    for (detail::ScoredGroup& group : groups_) group.push(row, oddness);
    if (oddness.channels == 0) return 0;
    // The mean of a few channels is noisy, so each gap counts as an ordinary value.
    const double coverage = oddness.channels / detail::real(channels_);
    const double distance = oddness.total / oddness.channels;
    weight_ += coverage;
    if (usual_ == 0) usual_ = distance;
    const double ratio = usual_ > 0 ? distance / usual_ : 1;
    // A geometric mean of clipped ratios, which neither incidents nor the first, poorly modelled rows can hold up.
    usual_ *= std::pow(std::clamp(ratio, 1 / 3.0, 3.0), coverage / std::min(weight_ / 3 + 1, memory_));
    breadth_ += 0.4 * (1 + std::sqrt(coverage) * (ratio - 1) - breadth_);
    const double maturity = std::min(weight_ / 200, 1.0);  // To a young model, much that is ordinary is new.
    return 1 + maturity * (breadth_ - 1 + std::log(oddness.peak));
  }

  [[nodiscard]] Index channels() const { return channels_; }
  [[nodiscard]] bool trained() const { return weight_ > 0; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("channels", channels_);
    archive("memory", memory_);
    archive("groups", groups_);
    archive("usual", usual_);
    archive("weight", weight_);
    archive("breadth", breadth_);
    archive.expect(detail::cover_channels(groups_, channels_) && memory_ >= 1, "an anomaly scorer's channels");
  }

 private:
  Index channels_ = 0;
  double memory_ = 1;
  std::vector<detail::ScoredGroup> groups_;
  double usual_ = 0;
  double weight_ = 0;
  double breadth_ = 1;
};

}  // namespace detail
}  // namespace reprocs
