#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {

/// Completes a row: each gap gets its forecast, corrected by how far the row's readings lie from theirs.
class Completion {
 public:
  Values row;        ///< The readings that the model can use, and its estimates of the rest.
  Values variances;  ///< Of those estimates given the readings, in standard units; 0 at the readings.
  IndexList gaps;    ///< The entries that are estimates.

  [[nodiscard]] bool blind() const { return count(gaps) == row.size(); }

  /// `seen` is 1 at the trusted `values`, else 0.
  void complete(const Precision& model, const Values& values, const Values& seen, const Values& forecast) {
    // A reading that lies this many standard deviations from what the others say would drag their gaps with it.
    constexpr double stray = 2;
    usable_ = seen;
    condition(model, values, forecast);
    if (!((residuals_.abs() * seen).maxCoeff() > stray)) return;
    usable_ = (residuals_.abs() > stray).select(0, seen);
    condition(model, values, forecast);
  }

  /// What the rest of the row says of each entry.
  void estimates(const Precision& model, Values& result) const {
    result = (model.spread() > 0).select(row - model.spread() * residuals_, model.mean());
  }

  /// The mean absolute residual of the readings, in standard errors.
  [[nodiscard]] double roughness(const Precision& model, const Values& seen) const {
    return (residuals_.abs() * model.diagonal().sqrt() * seen).sum() / std::max(seen.sum(), 1.0);
  }

 private:
  void condition(const Precision& model, const Values& values, const Values& forecast) {
    gaps.clear();
    for (Index i = 0; i < usable_.size(); ++i) {
      if (usable_[i] == 0) gaps.push_back(i);
    }
    row = values;
    variances.setZero(row.size());
    if (!gaps.empty()) {
      standard_ = (values - forecast) * model.inverse_spread();
      model.complete(gaps, standard_, &residuals_);
    }
    for (Index j = 0; j < count(gaps); ++j) {
      const Index i = at(gaps, j);
      row[i] = forecast[i] + model.spread()[i] * standard_[i];
      variances[i] = residuals_[j];
    }
    model.standardize(row, standard_);
    model.residuals(standard_, residuals_);
  }

  Values usable_;
  Values standard_;
  Values residuals_;
};

/// Each of the `deviations` less its prediction from the others, in the same units.
inline Values leave_one_out(const Precision& model, const Values& deviations) {
  Values residuals;
  model.residuals(deviations * model.inverse_spread(), residuals);
  return (model.spread() > 0).select(residuals * model.spread(), deviations);
}

/// The share of its `moves` that a row should make. Each was chosen with the others held still, so gaps that predict
/// one another would overshoot together, and from row to row that diverges. This is the exact line search.
inline double safe_share(const Precision& model, const Values& moves) {
  const Values standard = moves * model.inverse_spread();
  Values pulls;
  model.multiply(standard, pulls);
  const double apart = (standard.square() * model.diagonal()).sum();
  const double together = (standard * pulls).sum();
  return together > apart ? apart / together : 1;
}

/// Whether the tracker's fit reproduces the row's readings to within rounding.
inline bool fits_exactly(const Evidence& row, const Values& seen, const Precision& model) {
  constexpr double of_spread = 1e-4;
  constexpr double of_value = 1e-6;  // For a channel that has no spread yet.
  const auto tolerance = (model.spread() > 0).select(of_spread * model.spread(), of_value * row.values.abs());
  return row.optimism > 0 && (seen == 0 || (row.values - row.fit).abs() <= tolerance).all();
}

/// A fit can be exact on a channel that has a direction to itself, and still know nothing about its gaps.
inline bool predictable(const Precision& model, Index channel) {
  constexpr double most_unexplained = 0.5;
  return model.spread()[channel] == 0 || 1 / model.diagonal()[channel] - model.ridge() < most_unexplained;
}

/// Moves the model's ridge the way that lowers the leave-one-out error on rows that it has not learned. Each channel
/// votes with the slope of its logarithmic error, which follows from dΛ/dridge = -Λ².
class RidgeSearch {
 public:
  RidgeSearch() = default;
  explicit RidgeSearch(Index channels) : errors_(Values::Zero(channels)), slopes_(errors_) {}

  [[nodiscard]] Index channels() const { return errors_.size(); }
  [[nodiscard]] double ridge() const { return ridge_; }

  void observe(const Precision& model, const Values& row, const Values& seen) {
    constexpr double farthest = 6;
    Values pulls;
    Values twice;
    model.multiply(((row - model.mean()) * model.inverse_spread()).max(-farthest).min(farthest), pulls);
    model.multiply(pulls, twice);
    const double weight = square(seen.mean());
    errors_ += weight * seen * pulls.abs();
    slopes_ += weight * seen * pulls.sign() * twice;
  }

  /// Changes the logarithm of the ridge by at most `stride`.
  void step(const Precision& model, double stride) {
    // Completed gaps echo the readings that they were made from, which flatters a weak ridge by about this slope.
    constexpr double flattery = 0.01;
    constexpr double least = 1e-6;
    constexpr double most = 10;
    const Values slopes = model.diagonal_of_square() / model.diagonal() - slopes_ * inverse_or_zero(errors_);
    const Values votes = (errors_ > 0 && model.spread() > 0).select(model.ridge() * slopes - flattery, 0);
    const double turnout = votes.abs().sum();
    if (turnout > 0) ridge_ = std::clamp(ridge_ * std::exp(-stride * votes.sum() / turnout), least, most);
    errors_.setZero();
    slopes_.setZero();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("ridge", ridge_);
    archive("errors", errors_);
    archive("slopes", slopes_);
    archive.expect(slopes_.size() == channels() && ridge_ > 0, "the ridge");
  }

 private:
  double ridge_ = 0.1;
  Values errors_;
  Values slopes_;
};

}  // namespace reprocs::detail
