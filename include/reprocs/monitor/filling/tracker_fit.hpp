#pragma once

#include <algorithm>
#include <optional>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/filling/gap_regression.hpp>
#include <reprocs/monitor/model/precision.hpp>

// Where a fill is taken from the tracker's fit.
namespace reprocs::detail {

/// 1 at the readings that the tracker has not replaced, else 0.
inline auto trusted_entries(const Evidence& row) { return (row.entries.array() == Entry::inlier).cast<double>(); }

/// Whether the fit reproduces the row's readings to within rounding.
inline bool fits_exactly(const Evidence& row, const Precision& model) {
  constexpr double of_spread = 1e-4;
  constexpr double of_value = 1e-6;  // For a channel that has no spread yet.
  const auto tolerance = (model.spread() > 0).select(of_spread * model.spread(), of_value * row.values.abs());
  return row.has_fit && (trusted_entries(row) == 0 || (row.values - row.fit).abs() <= tolerance).all();
}

/// A fit can be exact on a channel that has a direction to itself, and still know nothing about its gaps.
inline bool predictable(const Precision& model, Index channel) {
  constexpr double most_unexplained = 0.75;
  return model.spread()[channel] == 0 || model.channels() > Correlation::widest_dense ||
         1 / model.diagonal()[channel] - model.ridge() < most_unexplained;
}

/// The fill of a channel that has had no reading. Unless the tracker knows the channel, it is taken to be like the
/// rest.
class UnseenGuess {
 public:
  explicit UnseenGuess(const Evidence& row) : row_(row) {}

  Fill operator()(Index channel) {
    if (!typical_) {
      const Values seen = trusted_entries(row_);
      typical_ = {(seen / std::max(seen.sum(), 1.0) * row_.values).sum(), (seen * row_.values.abs()).maxCoeff() / 2};
    }
    return {row_.fit[channel] != 0 ? row_.fit[channel] : typical_->value, typical_->error};
  }

 private:
  const Evidence& row_;
  std::optional<Fill> typical_;
};

}  // namespace reprocs::detail
