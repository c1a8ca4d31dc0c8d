#pragma once

#include <algorithm>

#include <reprocs/core/types.hpp>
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
    // A channel that has outgrown its spread, and then goes missing, would do the same through its forecast.
    constexpr double farthest = 40;
    usable_ = seen;
    forecast_ = forecast.max(model.mean() - farthest * model.spread()).min(model.mean() + farthest * model.spread());
    condition(model, values, forecast_);
    if (!((residuals_.abs() * seen).maxCoeff() > stray)) return;
    usable_ = (residuals_.abs() > stray).select(0, seen);
    condition(model, values, forecast_);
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
  Values forecast_;
  Values standard_;
  Values residuals_;
};

/// The variance that the completed `gaps` lack, in the input's units, as Covariance::add takes it.
inline Values lacking_variances(const Precision& model, const Values& variances, const IndexList& gaps) {
  Values lacking(count(gaps));
  for (Index j = 0; j < count(gaps); ++j) {
    lacking[j] = model.without_ridge(at(gaps, j), variances[at(gaps, j)]);
  }
  return lacking;
}

/// Each of the `deviations` less its prediction from the others, in the same units.
inline Values leave_one_out(const Precision& model, const Values& deviations) {
  Values residuals;
  model.residuals(deviations * model.inverse_spread(), residuals);
  return (model.spread() > 0).select(residuals * model.spread(), deviations);
}

}  // namespace reprocs::detail
