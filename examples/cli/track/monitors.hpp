#pragma once

#include <optional>

#include <reprocs/monitor/monitor.hpp>

namespace reprocs::cli {

/// The library's monitors that learn from the stream. Only those that an output or a state needs exist.
struct Monitors {
  std::optional<GapFiller<double>> filler;
  std::optional<AnomalyScorer<double>> scorer;
  std::optional<EventDetector<double>> detector;
  IndexList unseen;  ///< Channels that have not had a value yet.

  template <class Archive>
  void serialize(Archive& archive) {
    archive("filler", filler);
    archive("scorer", scorer);
    archive("detector", detector);
    archive("unseen", unseen);
  }
};

}  // namespace reprocs::cli
