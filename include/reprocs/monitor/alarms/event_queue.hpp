#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>

namespace reprocs::detail {

/// Events in the order of their rows, held until it is known which spikes were the start of a fault.
class EventQueue {
 public:
  void add(Event event) { held_.push_back(std::move(event)); }

  /// Channels that do the same thing at the same time share an event.
  void add(EventType type, Index row, Index began, const Reading& reading) {
    for (auto event = held_.rbegin(); event != held_.rend() && event->row == row; ++event) {
      if (event->type == type && event->began == began) return event->channels.push_back(reading);
    }
    held_.push_back({type, row, began, 0, {reading}});
  }

  /// Marks the readings rather than erasing them, and finds them by bisection, so that a row stays near linear.
  void retract_spikes(Index channel, Index since) {
    for (Event& event : held_) {
      if (event.type != EventType::outlier || event.row < since) continue;
      const auto found = std::partition_point(event.channels.begin(), event.channels.end(),
                                              [channel](const Reading& each) { return each.channel < channel; });
      if (found != event.channels.end() && found->channel == channel) found->sigmas = retracted;
    }
  }

  /// Appends the events of the rows before `end`.
  void release(Index end, std::vector<Event>& due) {
    auto event = held_.begin();
    for (; event != held_.end() && event->row < end; ++event) {
      std::vector<Reading>& channels = event->channels;
      std::erase_if(channels, [](const Reading& each) { return each.sigmas == retracted; });
      std::stable_sort(channels.begin(), channels.end(), [](const Reading& left, const Reading& right) {
        return std::pair(left.share, left.sigmas) > std::pair(right.share, right.sigmas);
      });
      event->count = count(channels);
      const bool spike = event->type == EventType::outlier;
      if ((spike || event->concerns_incident()) && event->count > most_listed) channels.resize(most_listed);
      if (!spike || event->count > 0) due.push_back(std::move(*event));
    }
    held_.erase(held_.begin(), event);
  }

  /// Whether every channel named is below `channels`.
  [[nodiscard]] bool within(Index channels) const {
    const auto fits = [channels](const Reading& each) { return each.channel >= 0 && each.channel < channels; };
    return std::all_of(held_.begin(), held_.end(), [&](const Event& event) {
      return std::all_of(event.channels.begin(), event.channels.end(), fits);
    });
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("held", held_);
  }

 private:
  static constexpr Index most_listed = 10;
  static constexpr double retracted = -1;

  std::vector<Event> held_;
};

}  // namespace reprocs::detail
