#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// The largest variance that white noise shows in any direction, over this many frames (Marchenko and Pastur).
inline double noise_edge(double noise, Index channels, Index frames) {
  return square(noise * (1 + std::sqrt(real(channels) / real(std::max<Index>(frames, 1)))));
}

/// Noise whose successive values are less correlated than this counts as white.
inline constexpr double white_correlation = 0.2;

/// How many independent frames these are worth to a covariance, if neighbours have this correlation (Bartlett).
inline Index independent_frames(double frames, double correlation) {
  constexpr double least_share = 0.05;  // Slower still, and smooth signals could not be told from noise.
  return std::lround(frames * std::max((1 - square(correlation)) / (1 + square(correlation)), least_share));
}

/// By what factor noise with this correlation may stray beyond what a few hundred frames have shown of it.
inline double wander(double correlation) { return 1 / std::sqrt(1 - square(std::clamp(correlation, 0.0, 0.995))); }

/// A direction is above the noise if its variance passes this. The margin covers the edge's own scatter.
inline double above_noise(double noise, Index channels, Index frames) {
  constexpr double margin = 1.4;
  return margin * noise_edge(noise, channels, frames);
}

}  // namespace reprocs::detail
