#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <numeric>
#include <span>

#include <reprocs/core/types.hpp>

// Operations on sorted lists of channels. None allocates once its result has room for every channel.
namespace reprocs::detail {

inline IndexList all_channels(Index channels) {
  IndexList list(static_cast<std::size_t>(channels));
  std::iota(list.begin(), list.end(), 0);
  return list;
}

/// Calls visit(i), in order, for each i below `size` at which holds(i).
///
/// The tests run 64 at a time without a branch, so they vectorise and scattered hits cost no mispredictions.
template <class Test, class Visit>
void for_each_where(Index size, const Test& holds, const Visit& visit) {
  constexpr Index run = 64;
  for (Index first = 0; first < size; first += run) {
    std::uint64_t hits = 0;
    if (first + run <= size) {
      std::array<std::uint8_t, run> flags{};
      for (Index i = 0; i < run; ++i) at(flags, i) = static_cast<std::uint8_t>(holds(first + i));
      for (Index i = 0; i < run; i += 8) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, flags.data() + i, sizeof eight);
        hits |= ((eight * 0x0102040810204080U) >> 56U) << i;  // Gathers the low bit of each byte.
      }
    } else {
      for (Index i = 0; first + i < size; ++i) hits |= static_cast<std::uint64_t>(holds(first + i)) << i;
    }
    for (; hits != 0; hits &= hits - 1) visit(first + std::countr_zero(hits));
  }
}

template <class Test>
void select(Index size, const Test& holds, IndexList& result) {
  result.clear();
  for_each_where(size, holds, [&result](Index i) { result.push_back(i); });
}

inline void unite(const IndexList& first, const IndexList& second, IndexList& result) {
  result.clear();
  if (first.empty() || second.empty()) {
    result = first.empty() ? second : first;
  } else {
    std::set_union(first.begin(), first.end(), second.begin(), second.end(), std::back_inserter(result));
  }
}

inline void subtract(const IndexList& from, const IndexList& removed, IndexList& result) {
  result.clear();
  if (removed.empty()) {
    result = from;
  } else if (from != removed) {
    std::set_difference(from.begin(), from.end(), removed.begin(), removed.end(), std::back_inserter(result));
  }
}

/// The part of `list` that lies in [first, first + rows).
inline std::span<const Index> within(const IndexList& list, Index first, Index rows) {
  if (list.empty() || (list.front() >= first && list.back() < first + rows)) return list;
  const auto begin = std::lower_bound(list.begin(), list.end(), first);
  return {begin, std::lower_bound(begin, list.end(), first + rows)};
}

template <class... Lists>
void reserve_channels(Index channels, Lists&... lists) {
  (lists.reserve(static_cast<std::size_t>(channels)), ...);
}

}  // namespace reprocs::detail
