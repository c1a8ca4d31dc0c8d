#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tables.hpp"

// Events in forms that a test can compare.
namespace reprocs::tables {

/// Each event but the incidents', as "type began channel...".
inline std::vector<std::string> told(const std::vector<Event>& list) {
  std::vector<std::string> lines;
  for (const Event& event : list) {
    if (event.concerns_incident()) continue;
    lines.push_back(detail::text(to_string(event.type), " ", event.began));
    for (const Reading& reading : event.channels) lines.back() += detail::text(" ", reading.channel);
  }
  return lines;
}

inline std::vector<Event> of_type(std::vector<Event> list, EventType type) {
  std::erase_if(list, [type](const Event& event) { return event.type != type; });
  return list;
}

/// Each incident's first row and the first after it, or -1 if it is still open.
inline std::vector<std::pair<Index, Index>> incidents(const std::vector<Event>& list) {
  std::vector<std::pair<Index, Index>> spans;
  for (const Event& event : list) {
    if (event.type == EventType::incident_began) spans.emplace_back(event.began, -1);
    if (event.type == EventType::incident_ended) spans.at(spans.size() - 1).second = event.began;
  }
  return spans;
}

}  // namespace reprocs::tables
