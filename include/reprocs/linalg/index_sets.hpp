#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <numeric>
#include <span>
#include <vector>

#include <reprocs/core/row_blocks.hpp>
#include <reprocs/core/types.hpp>

// Operations on sorted lists of channels. None allocates once its result has room for every channel.
namespace reprocs::detail {

inline IndexList all_channels(Index channels) {
  IndexList list(static_cast<std::size_t>(channels));
  std::iota(list.begin(), list.end(), 0);
  return list;
}

inline constexpr Index word_bits = 64;

/// Bit k says whether holds(first + k), for those below `end`.
///
/// The tests run without a branch, so they vectorise and scattered hits cost no mispredictions.
template <class Test>
EIGEN_ALWAYS_INLINE std::uint64_t test_word(Index first, Index end, const Test& holds) {
  std::uint64_t hits = 0;
  if (first + word_bits > end) {
    for (Index i = 0; first + i < end; ++i) hits |= static_cast<std::uint64_t>(holds(first + i)) << i;
    return hits;
  }
  std::array<std::uint8_t, word_bits> flags{};
  for (Index i = 0; i < word_bits; ++i) at(flags, i) = static_cast<std::uint8_t>(holds(first + i));
  for (Index i = 0; i < word_bits; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, flags.data() + i, sizeof eight);
    hits |= ((eight * 0x0102040810204080U) >> 56U) << i;  // Gathers the low bit of each byte.
  }
  return hits;
}

inline void append_hits(Index first, std::uint64_t hits, IndexList& result) {
  for (; hits != 0; hits &= hits - 1) result.push_back(first + std::countr_zero(hits));
}

/// Lists each i below `size` at which holds(i).
template <class Test>
void select(Index size, const Test& holds, IndexList& result) {
  result.clear();
  for (Index first = 0; first < size; first += word_bits) append_hits(first, test_word(first, size, holds), result);
}

/// select(), with the tests shared among threads.
class Selector {
 public:
  void prepare(Index size, int threads) {
    blocks_ = RowBlocks(size, threads);
    words_.resize(static_cast<std::size_t>((size + word_bits - 1) / word_bits));
  }

  template <class Test>
  void select(const Test& holds, IndexList& result) {
    static_assert(RowBlocks::block_rows % word_bits == 0);
    blocks_.for_each([&](Index first, Index rows) {
      for (Index i = first; i < first + rows; i += word_bits)
        at(words_, i / word_bits) = test_word(i, first + rows, holds);
    });
    result.clear();
    for (Index word = 0; word < count(words_); ++word) append_hits(word * word_bits, at(words_, word), result);
  }

 private:
  RowBlocks blocks_{0};
  std::vector<std::uint64_t> words_;
};

inline void unite(const IndexList& first, const IndexList& second, IndexList& result) {
  if (first.empty() || second.empty()) {
    result = first.empty() ? second : first;
  } else {
    result.clear();
    std::set_union(first.begin(), first.end(), second.begin(), second.end(), std::back_inserter(result));
  }
}

inline IndexList united(const IndexList& first, const IndexList& second) {
  IndexList result;
  unite(first, second, result);
  return result;
}

inline void subtract(const IndexList& from, const IndexList& removed, IndexList& result) {
  if (from == removed) return result.clear();
  result = from;
  if (removed.empty()) return;
  std::size_t next = 0;
  std::size_t kept = 0;
  for (std::size_t other = 0; next < from.size() && other < removed.size();) {  // Branch-free, as in select().
    const Index channel = result[kept] = from[next];
    const Index rival = removed[other];
    kept += channel < rival ? 1 : 0;
    next += channel <= rival ? 1 : 0;
    other += channel >= rival ? 1 : 0;
  }
  while (next < from.size()) result[kept++] = from[next++];
  result.resize(kept);
}

/// The part of `list` that lies in [first, first + rows).
inline std::span<const Index> within(const IndexList& list, Index first, Index rows) {
  if (list.empty() || (list.front() >= first && list.back() < first + rows)) return list;
  const auto begin = std::lower_bound(list.begin(), list.end(), first);
  return {begin, std::lower_bound(begin, list.end(), first + rows)};
}

inline bool contains(const IndexList& list, Index channel) {
  return std::binary_search(list.begin(), list.end(), channel);
}

/// At most `most` entries, spread over the list.
inline IndexList evenly_chosen(const IndexList& list, Index most) {
  IndexList chosen(static_cast<std::size_t>(std::min(most, count(list))));
  for (Index k = 0; k < count(chosen); ++k) at(chosen, k) = at(list, k * count(list) / count(chosen));
  return chosen;
}

template <class... Lists>
void reserve_channels(Index channels, Lists&... lists) {
  (lists.reserve(static_cast<std::size_t>(channels)), ...);
}

}  // namespace reprocs::detail
