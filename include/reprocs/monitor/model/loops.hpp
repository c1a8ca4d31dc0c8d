#pragma once

#include <algorithm>
#include <cstdint>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>

// Quick loops over the channels and the rows.
namespace reprocs::detail {

/// Calls work(part) for each run of a few channels, where part(array) is that run of an array. Several array
/// statements then share one pass over memory.
template <class Work>
[[gnu::flatten]] void in_parts(Index channels, const Work& work) {
  Index i = 0;
  for (; i + 8 <= channels; i += 8) work([i](auto& array) { return array.template segment<8>(i); });
  for (; i + 2 <= channels; i += 2) work([i](auto& array) { return array.template segment<2>(i); });
  if (i < channels) work([i](auto& array) { return array.template segment<1>(i); });
}

/// Calls visit(i) for each entry of an array expression that is above `limit`. Few are, so it skips whole runs by their
/// maximum. The last run overlaps the one before.
template <class Array, class Visit>
void for_each_above(const Array& values, double limit, const Visit& visit) {
  constexpr Index run = 32;
  const Index size = values.size();
  for (Index first = 0; first < size; first += run) {
    if (size >= run && values.template segment<run>(std::min(first, size - run)).maxCoeff() <= limit) continue;
    for (Index i = first; i < std::min(first + run, size); ++i) {
      if (values[i] > limit) visit(i);
    }
  }
}

/// Learns from every row at first, and from ever fewer later.
struct Sampling {
  double full_rows;
  double least_share;

  [[nodiscard]] double share(double rows) const { return std::clamp(full_rows / (rows + 1), least_share, 1.0); }
};

/// Whether a row is in a random sample of this share of the rows. A stride could fall in with a season.
inline bool sampled(Index row, double share) {
  return share >= 1 || Random(static_cast<std::uint64_t>(row)).uniform() < share;
}

}  // namespace reprocs::detail
