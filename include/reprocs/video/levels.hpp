#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/video/frame_format.hpp>

namespace reprocs::video {

/// Sets how a deep format's values map to grey levels, from the `values` of a first frame.
inline void choose_levels(FrameFormat& format, std::vector<double> values) {
  constexpr double overshoot = 0.1;     // In bits: a peak this far above a power of two does not double white.
  constexpr std::size_t odd_one = 100;  // One value in this many, at each end, may be a dead or a hot pixel.
  constexpr double headroom = 1.5;      // The 255 grey levels span this many times the picture's range.
  constexpr double least_stretch = 2;   // A picture that would be magnified less is left as it is.
  constexpr double most_stretch = 257;  // One count of 16 bits is then one grey level.

  format.black = 0;
  format.stretch = 1;
  if (values.empty()) values.push_back(0);
  std::sort(values.begin(), values.end());
  // 16 bits often hold 10 or 12, and floats run to 1 or to 255.
  const double peak = std::max(-values.front(), values.back());
  format.white =
      format.floating() && peak <= 2 ? 1 : std::max(255.0, std::exp2(std::ceil(std::log2(peak + 1) - overshoot)) - 1);

  const double low = values[values.size() / odd_one];
  const double range = values[values.size() - 1 - values.size() / odd_one] - low;
  const double least_span = format.floating() ? format.white / most_stretch : 255;
  const double stretch = format.white / std::max(least_span, headroom * range);
  if (low >= 0 && (stretch < least_stretch || low <= range)) return;
  format.stretch = stretch;
  format.black = low - std::max(range, least_span / 2);  // The sensor's offset may drift, and objects may be cold.
}

}  // namespace reprocs::video
