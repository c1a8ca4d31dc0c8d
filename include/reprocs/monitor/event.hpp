#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <reprocs/core/types.hpp>

namespace reprocs {

enum class EventType : std::uint8_t {
  outlier,          ///< A spike.
  fault_began,      ///< Channels have been wrong for several rows running.
  fault_ended,      ///< They agree with the others again.
  new_normal,       ///< The fault has outlasted the patience, and is learned. This ends it.
  subspace_change,  ///< The whole system has changed.
  incident_began,   ///< The score has risen above its threshold.
  incident_ended,   ///< It has stayed below it again.
};

constexpr std::string_view to_string(EventType type) {
  switch (type) {
    case EventType::fault_began:
      return "fault_began";
    case EventType::fault_ended:
      return "fault_ended";
    case EventType::new_normal:
      return "new_normal";
    case EventType::subspace_change:
      return "subspace_change";
    case EventType::incident_began:
      return "incident_began";
    case EventType::incident_ended:
      return "incident_ended";
    case EventType::outlier:
      break;
  }
  return "outlier";
}

/// One channel at an event's row.
struct Reading {
  Index channel = 0;
  double value = 0;
  double expected = 0;
  double sigmas = 0;  ///< |value - expected| over the channel's usual residual; at most 1e9.
  double share = 0;   ///< In an incident, the channel's part of the blame, from 0 to 1.

  template <class Archive>
  void serialize(Archive& archive) {
    archive("channel", channel);
    archive("value", value);
    archive("expected", expected);
    archive("sigmas", sigmas);
    archive("share", share);
  }
};

struct Event {
  EventType type = EventType::outlier;
  Index row = 0;    ///< Where it became certain, counting the rows pushed from 0.
  Index began = 0;  ///< Where it started: for `fault_ended`, the first good row; for `new_normal`, the fault's first.
  Index count = 0;  ///< The number of channels concerned.
  std::vector<Reading> channels;  ///< Largest first. An outlier lists 10 at most.
  double score = 0;               ///< Of an incident: the row's when it begins, and the peak when it ends.

  [[nodiscard]] bool concerns_incident() const {
    return type == EventType::incident_began || type == EventType::incident_ended;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("type", type);
    archive("row", row);
    archive("began", began);
    archive("count", count);
    archive("channels", channels);
    archive("score", score);
    archive.expect(type <= EventType::incident_ended, "an event's type");
  }
};

}  // namespace reprocs
