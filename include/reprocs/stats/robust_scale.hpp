#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/finite.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// A Gaussian's standard deviation over its median absolute value.
inline constexpr double median_to_sigma = 1.4826;

/// In noise units, anything larger is an outlier whatever its size. Up to this, squares can be summed and multiplied.
template <class Scalar>
inline constexpr Scalar largest_safe = static_cast<Scalar>(sizeof(Scalar) == 4 ? 1e14 : 1e30);

/// The scale of a channel that has only ever been zero.
template <class Scalar>
inline constexpr Scalar smallest_scale = static_cast<Scalar>(sizeof(Scalar) == 4 ? 1e-34 : 1e-290);

/// Concentration: a root mean square this far above the robust scale means that outliers still hide among the inliers.
/// They have bent the fit, so the next cut is a tight one.
inline constexpr double hidden_outliers_ratio = 1.3;
inline constexpr double tight_cut = 2.5;

/// How many standard deviations make an outlier, by default and at this sensitivity.
inline constexpr double usual_sigmas = 5;
inline double sigmas_for(double sensitivity) {
  require_between("sensitivity", sensitivity, 0.01, 2.5);
  return usual_sigmas / sensitivity;
}

/// The upper median. It reorders the range, which must not be empty.
template <class Scalar>
Scalar median_in_place(Scalar* values, Index size) {
  Scalar* first = values;
  Scalar* last = values + size;
  Scalar* const middle = values + size / 2;
  // Partitions without branches, which on noise would be mispredicted every other time. Ties end that early.
  while (last - first > 8) {
    const Scalar centre = first[(last - first) / 2];
    const Scalar pivot = std::max(std::min(*first, centre), std::min(std::max(*first, centre), last[-1]));
    Scalar* below = first;
    for (Scalar* next = first; next != last; ++next) {
      const Scalar value = *next;
      *next = *below;
      *below = value;
      below += value < pivot ? 1 : 0;
    }
    const Index before = last - first;
    (middle < below ? last : first) = below;
    if (32 * (last - first) > 31 * before) break;
  }
  std::nth_element(first, middle, last);
  return *middle;
}

template <class Scalar>
Scalar median(Vector<Scalar> values) {
  return values.size() > 0 ? median_in_place(values.data(), values.size()) : 0;
}

/// The standard deviation of the bulk of `values`, whatever the rest is. `ignored` of them are placeholder zeros.
///
/// It counts magnitudes under trial limits, which vectorises where sorting does not, and does not depend on their
/// order.
template <class Scalar>
double robust_scale(const VectorView<Scalar>& values, Index ignored = 0) {
  const Index size = values.size();
  const Scalar* const data = values.data();
  using Count = typename FloatBits<Scalar>::Word;
  const auto shares_below = [&](double low_limit, double high_limit) {
    Count below_low = 0;
    Count below_high = 0;
    in_runs(size, [&, low = static_cast<Scalar>(low_limit), high = static_cast<Scalar>(high_limit)](Index i) {
      below_low += static_cast<Count>(std::abs(data[i]) <= low);
      below_high += static_cast<Count>(std::abs(data[i]) <= high);
    });
    const auto share = [&](Count below) { return real(static_cast<Index>(below) - ignored) / real(size - ignored); };
    return std::pair(share(below_low), share(below_high));
  };
  if (size <= ignored) return 0;
  constexpr double width = 1.2;
  double guess = 0.85 * static_cast<double>(values.cwiseAbs().sum()) / real(size - ignored);  // Right for a Gaussian.
  double low = 0;
  double high = 2.4 * guess;  // No median is above twice the mean.
  for (int trial = 0; trial < 64 && high > width * low; ++trial) {
    const auto [lower, upper] = shares_below(guess / width, guess * width);
    if (lower > 0.5) {
      high = guess / width;
      if (low == 0 && trial == 2 && shares_below(0, 0).first > 0.5) return 0;
    } else if (upper <= 0.5) {
      low = guess * width;
    } else {
      return median_to_sigma * guess * (1 / width + (width - 1 / width) * (0.5 - lower) / (upper - lower));
    }
    guess = low > 0 ? std::sqrt(low) * std::sqrt(high) : high / (width * std::exp2(trial));
  }
  return median_to_sigma * high;
}

}  // namespace reprocs::detail
