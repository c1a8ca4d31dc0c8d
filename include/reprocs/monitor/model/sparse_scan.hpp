#pragma once

#include <algorithm>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// Calls visit(i) for each entry of an array expression that is above `limit`. Few are, so it skips whole runs by their
/// maximum, which vectorises.
template <class Array, class Visit>
void for_each_above(const Array& values, double limit, const Visit& visit) {
  constexpr Index run = 32;
  for (Index first = 0; first < values.size(); first += run) {
    const Index end = std::min(first + run, values.size());
    if (end - first == run && values.template segment<run>(first).maxCoeff() <= limit) continue;
    for (Index i = first; i < end; ++i) {
      if (values[i] > limit) visit(i);
    }
  }
}

}  // namespace reprocs::detail
