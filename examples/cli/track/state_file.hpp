#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine.hpp"
#include "examples/cli/formats/layout.hpp"
#include "monitors.hpp"
#include "track_options.hpp"

namespace reprocs::cli {

/// All that a later run needs besides the tracker. A state file is this, then the tracker, each as `save` writes it.
struct RunState {
  std::string method;
  bool float32 = false;
  std::vector<std::string> parameters;
  Layout layout;
  Monitors monitors;
  /// The monitors see no row until there is a model. So until then the state holds the rows themselves, and a tracker
  /// that has seen none.
  std::vector<double> warm_up;

  static std::string kind() { return "reprocs track"; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("method", method);
    archive("float32", float32);
    archive("parameters", parameters);
    archive("layout", layout);
    archive("monitors", monitors);
    archive("warm_up", warm_up);
    archive.expect(monitors.detector.has_value(), "the monitors");
    archive.expect(warm_up.size() % layout.channels() == 0, "the rows of the warm-up");
  }
};

struct Resumed {
  RunState state;
  std::unique_ptr<Engine> engine;
};

/// Nothing if the options name no state, or one that does not exist yet. Throws UsageError if they contradict it.
std::optional<Resumed> read_state_file(const TrackOptions& options);

}  // namespace reprocs::cli
