#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numeric>
#include <vector>

#include <unsupported/Eigen/FFT>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/model/covariance.hpp>

namespace reprocs::detail {

/// A few channels that stand for all, spread evenly by size so that the choice does not depend on their order.
inline IndexList sample_of_channels(const Values& sizes) {
  constexpr Index most = 16;
  IndexList order;
  for (Index i = 0; i < sizes.size(); ++i) {
    if (sizes[i] > 0) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&sizes](Index i) { return sizes[i]; });
  const Index taken = std::min(most, count(order));
  IndexList sample;
  for (Index k = 0; k < taken; ++k) sample.push_back(at(order, k * count(order) / taken));
  return sample;
}

/// The mean autocorrelation of some series, one per row, up to half their length. Drifts would drown a season, so a
/// running mean is removed first.
inline Values pooled_autocorrelation(const Matrix<double>& series) {
  constexpr double drift_rate = 0.1;
  const Index length = series.cols();
  const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(length + length / 2)));
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  Values wave = Values::Zero(padded);
  Eigen::ArrayXcd spectrum(padded / 2 + 1);
  Values power = Values::Zero(spectrum.size());
  for (Index i = 0; i < series.rows(); ++i) {
    double drift = series(i, 0);
    for (Index t = 0; t < length; ++t) {
      wave[t] = series(i, t) - drift;
      drift += drift_rate * wave[t];
    }
    const double size = wave.abs().sum() / real(length);
    if (!(size > 0)) continue;
    wave /= size;
    fft.fwd(spectrum.data(), wave.data(), padded);
    power += spectrum.abs2();
  }
  spectrum = power.cast<std::complex<double>>();
  fft.inv(wave.data(), spectrum.data(), padded);
  Values correlation = wave.head(length / 2 + 1);
  for (Index lag = 0; lag < correlation.size(); ++lag) correlation[lag] /= real(length - lag);
  return correlation[0] > 0 ? Values(correlation / correlation[0]) : correlation;
}

/// For each period, how far the correlation at its multiples stands above that between them; 0 unless it does at each.
inline Values prominences(const Values& correlation, Index longest) {
  constexpr Index most_multiples = 8;
  Values sums(correlation.size());
  std::partial_sum(correlation.begin(), correlation.end(), sums.begin());
  Values result = Values::Zero(longest + 1);
  for (Index period = 2; period <= longest; ++period) {
    const Index multiples = std::min(most_multiples, (correlation.size() - 1) / period);
    double total = 0;
    bool stands_out = true;
    for (Index lag = period; lag <= multiples * period; lag += period) {
      const double height = correlation[lag] - (sums[lag - 1] - sums[lag - period]) / real(period - 1);
      total += height;
      stands_out = stands_out && height > 0;
    }
    if (stands_out) result[period] = total / (real(multiples) + 0.5);  // Few multiples count for less.
  }
  return result;
}

/// The length of the season of some series, one per row, or 0 if they have none that comes round three times.
inline Index find_period(const Matrix<double>& series) {
  constexpr double least_prominence = 0.05;
  constexpr double nearly_best = 0.7;  // Every multiple of a period is one too, so the shortest good one is taken.
  const Index longest = series.cols() / 3;
  if (longest < 2) return 0;
  const Values prominence = prominences(pooled_autocorrelation(series), longest);
  const double best = prominence.maxCoeff();
  if (!(best >= least_prominence)) return 0;
  Index foot = 2;
  while (prominence[foot] < nearly_best * best) ++foot;
  Index peak = 0;
  prominence.segment(foot, std::min(foot / 4, longest - foot) + 1).maxCoeff(&peak);
  return foot + peak;
}

}  // namespace reprocs::detail
