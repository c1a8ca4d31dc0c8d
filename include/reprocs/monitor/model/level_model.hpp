#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/model/covariance.hpp>
#include <reprocs/monitor/model/loops.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {

/// A row as the level model sees it, in standard deviations.
struct StandardRow {
  Values values;        ///< With the gaps completed.
  Values judged;        ///< 1 for a reading that the model can judge, else 0.
  IndexList gaps;       ///< The channels that are not judged.
  Values residuals;     ///< Each value less its prediction from the others; 0 at the gaps.
  double distance = 0;  ///< The squared Mahalanobis distance.
};

/// The long memory of where channels lie and how they move together.
/// During an incident it learns on trial: fills follow the new rows at once, while rows are still judged by the past.
class LevelModel {
 public:
  LevelModel() = default;
  LevelModel(Index channels, double memory) : covariance_(channels, memory) { refit(); }

  [[nodiscard]] Index channels() const { return covariance_.channels(); }
  [[nodiscard]] const Covariance& covariance() const { return covariance_; }
  [[nodiscard]] const Precision& precision() const { return precision_; }
  [[nodiscard]] bool on_trial() const { return before_trial_.has_value(); }

  void standardize(const Values& values, Values& standard) const {
    standard = ((values - precision_.mean()) * precision_.inverse_spread()).max(-farthest).min(farthest);
    for (const Index i : constants_) {
      const double move = values[i] - precision_.mean()[i];
      if (move != 0) standard[i] = std::copysign(first_move, move);
    }
  }

  /// The `ignored` channels count as gaps.
  void read(const Evidence& row, const IndexList& ignored, StandardRow& out) const {
    standardize(row.values, out.values);
    out.judged = known_;
    for (const Index i : row.missing) out.judged[i] = 0;
    for (const Index i : ignored) out.judged[i] = 0;
    unite(row.missing, unknown_, out.gaps);
    if (!ignored.empty()) out.gaps = united(out.gaps, ignored);
    precision_.complete(out.gaps, out.values);
    precision_.residuals(out.values, out.residuals);
    for (const Index i : out.gaps) out.residuals[i] = 0;
    out.distance = std::max((out.values * out.residuals * precision_.diagonal()).sum(), 0.0);
  }

  /// Learns the row, with predictions in place of the `distrusted` channels, which include its gaps. It stands for
  /// this many `rows`.
  void learn(const Evidence& row, const StandardRow& standard, const IndexList& distrusted, double rows) {
    taught_ = row.values;
    variances_.resize(count(distrusted));
    for (Index j = 0; j < count(distrusted); ++j) {
      const Index i = at(distrusted, j);
      const double spread = precision_.spread()[i];
      const double predicted = precision_.mean()[i] + spread * (standard.values[i] - standard.residuals[i]);
      taught_[i] = row.flagged(i) ? row.fit[i] : predicted;
      variances_[j] = precision_.without_ridge(i, 1 / precision_.diagonal()[i]);
    }
    // A row with many gaps says little about how channels move together.
    const double weight = rows * square(1 - real(count(distrusted)) / real(channels()));
    stale_ = covariance_.add(taught_, distrusted, variances_, weight) || stale_;
  }

  /// Judges by what has been learned from now on.
  void adopt() {
    if (stale_) refit();
  }

  void forget(double kept) { covariance_.forget(kept); }

  void begin_trial() { before_trial_ = covariance_; }

  void end_trial(bool keep) {
    if (!on_trial()) return;
    if (!keep) covariance_ = std::move(*before_trial_);
    before_trial_.reset();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("covariance", covariance_);
    archive("before_trial", before_trial_);
    archive("precision", precision_);
    archive("known", known_);
    archive("stale", stale_);
    archive.expect(!on_trial() || before_trial_->channels() == channels(), "the level model");
    if (precision_.channels() == 0) refit();  // The state leaves it to be worked out.
    archive.expect(precision_.channels() == channels() && known_.size() == channels(), "the level model");
    if constexpr (Archive::loading) list_special_channels();
  }

 private:
  /// In standard deviations. It keeps the squares finite.
  static constexpr double farthest = 1e9;
  /// What the first move of a constant channel counts for, in standard deviations.
  static constexpr double first_move = 20;
  /// A channel that joins late is judged once it has this many readings, or a quarter as many as any other.
  static constexpr double enough_readings = 128;

  void refit() {
    precision_ = Precision(covariance_, Precision::usual_ridge);
    const Values& counts = covariance_.counts();
    known_ = (counts >= std::clamp(counts.maxCoeff() / 4, real(Covariance::first_batch) / 2, enough_readings))
                 .cast<double>();
    list_special_channels();
    stale_ = false;
  }

  void list_special_channels() {
    constants_.clear();
    unknown_.clear();
    for (Index i = 0; i < channels(); ++i) {
      if (precision_.spread()[i] == 0) constants_.push_back(i);
      if (known_[i] == 0) unknown_.push_back(i);
    }
  }

  Covariance covariance_;
  std::optional<Covariance> before_trial_;
  Precision precision_;  // Of the covariance when it was last adopted.
  Values known_;         // 1 for a channel that had enough readings then.
  IndexList unknown_;
  IndexList constants_;
  bool stale_ = false;  // A whole batch has been learned since.

  Values taught_;  // Scratch, from here on.
  Values variances_;
};

}  // namespace reprocs::detail
