#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <reprocs/core/history.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// A valve or a counter holds one value most of the time, so a robust fit gives it no noise at all, and every other
/// value would be an outlier. If channel i is such a one, this gives it a scale that takes its other values in.
///
/// It must leave that value again and again: for a few repeated levels, or for much of the time.
template <class Scalar>
bool loosen_if_coarse(Model<Scalar>& model, const History<Scalar>& history, Index frames, Index i) {
  const Scalar mean = model.mean[i];
  if (model.scale[i] >
      2 * std::max(static_cast<Scalar>(rounding_noise<Scalar>) * std::abs(mean), smallest_scale<Scalar>))
    return false;
  std::vector<double> departures;
  double observed = 0;
  int spells = 0;
  bool away = false;
  for (Index t = history.size() - frames; t < history.size(); ++t) {
    if (history.entries(t)[i] == Entry::missing) continue;
    const double departure = static_cast<double>(history.values(t)[i]) - static_cast<double>(mean);
    const bool was_away = std::exchange(away, std::abs(departure) > 5 * static_cast<double>(model.scale[i]));
    spells += static_cast<int>(away && !was_away);
    if (away) departures.push_back(std::clamp(departure, -1e300, 1e300));
    ++observed;
  }
  const double share = real(count(departures)) / std::max(observed, 1.0);
  if (spells < 4 || share < 0.03 || share > 0.75) return false;
  std::sort(departures.begin(), departures.end());
  double repeats = 0;
  double sum = 0;
  for (std::size_t k = 0; k < departures.size(); ++k) {
    repeats += k > 0 && departures[k] == departures[k - 1] ? 1 : 0;
    sum += std::abs(departures[k]);
  }
  if (share < 0.2 && 2 * repeats < real(count(departures))) return false;
  // From the typical departure, so that one wild value among them does not set the scale.
  const double typical = std::min(sum / real(count(departures)), 4 * std::abs(departures[departures.size() / 2]));
  model.scale[i] = static_cast<Scalar>(typical * std::max(std::sqrt(share), 0.3));
  return true;
}

}  // namespace reprocs::detail
