#pragma once

#include <algorithm>
#include <optional>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/filling/completion.hpp>
#include <reprocs/monitor/filling/ridge_search.hpp>
#include <reprocs/monitor/model/covariance.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {

/// The Gaussian that a stream's gaps are filled from. The monitor's long memory holds what is normal, so it leaves out
/// faults and long incidents, which a fill must follow. It therefore only stands in until the latest rows are enough.
/// A wide table keeps to it, since there the tracker's fit follows the latest rows.
class FillModel {
 public:
  FillModel() = default;
  explicit FillModel(Index channels) : precision_(channels), ridge_(channels) {
    constexpr double latest_rows = 1000;
    if (channels <= Correlation::widest_dense) latest_.emplace(channels, latest_rows);
  }

  [[nodiscard]] Index channels() const { return precision_.channels(); }
  [[nodiscard]] const Precision& precision() const { return precision_; }

  void refresh(const Covariance& level, bool frozen) {
    constexpr double enough_rows = 100;
    const Index revision = latest_ ? latest_->revision() : level.revision();
    if (revision == revision_) return;
    revision_ = revision;
    if (!frozen) {
      ridge_.brace(precision_);
      ridge_.step(precision_, 1);
    }
    const double lacking = latest_ ? enough_rows - latest_->weight() : 0;
    if (lacking > 0) {
      Covariance merged = *latest_;
      merged.merge(level, lacking / std::max(level.weight(), lacking));
      precision_ = Precision(merged, ridge_.ridge());
    } else {
      precision_ = Precision(latest_ ? *latest_ : level, ridge_.ridge());
    }
  }

  /// `filled` holds the readings where `seen` is 1, and the completion elsewhere.
  void learn(const Values& filled, const Values& seen, const Completion& completion) {
    if (!latest_) return;
    gaps_.clear();
    for (const Index i : completion.gaps) {
      if (seen[i] == 0) gaps_.push_back(i);
    }
    latest_->add(filled, gaps_, lacking_variances(precision_, completion.variances, gaps_), square(seen.mean()));
  }

  void tune(const Values& completed, const Values& seen) { ridge_.observe(precision_, completed, seen); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("latest", latest_);
    archive("precision", precision_);
    archive("revision", revision_);
    archive("ridge", ridge_);
    archive.expect(ridge_.channels() == channels() && (!latest_ || latest_->channels() == channels()),
                   "the gap filler's model");
  }

 private:
  std::optional<Covariance> latest_;
  Precision precision_;
  Index revision_ = -1;  // Of the moments that `precision_` was made from.
  RidgeSearch ridge_;

  IndexList gaps_;  // Scratch.
};

}  // namespace reprocs::detail
