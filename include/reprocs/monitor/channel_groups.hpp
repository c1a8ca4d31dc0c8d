#pragma once

#include <vector>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// Adjacent channels that are modelled together.
struct ChannelRange {
  Index first = 0;
  Index size = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive("first", first);
    archive("size", size);
  }
};

/// Bounding the groups keeps time and memory linear in the number of channels.
inline std::vector<ChannelRange> channel_groups(Index channels) {
  const Index largest = channels <= 512 ? 512 : 256;
  const Index groups = (channels + largest - 1) / largest;
  std::vector<ChannelRange> ranges;
  for (Index group = 0; group < groups; ++group) {
    const Index first = group * channels / groups;
    ranges.push_back({first, (group + 1) * channels / groups - first});
  }
  return ranges;
}

/// Whether loaded groups follow one another and cover every channel.
template <class Group>
bool cover_channels(const std::vector<Group>& groups, Index channels) {
  Index next = 0;
  for (const Group& group : groups) {
    if (group.range().first != next) return false;
    next += group.range().size;
  }
  return next == channels;
}

}  // namespace reprocs::detail
