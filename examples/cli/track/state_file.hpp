#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <reprocs/io/command_state.hpp>

#include "engine.hpp"
#include "examples/cli/formats/layout.hpp"
#include "track_options.hpp"

namespace reprocs::cli {

/// All that a later run needs besides the monitor. A state file is this, then the monitor, each as `save` writes it.
struct RunState : CommandState {
  std::vector<std::string> parameters;
  Layout layout;
  IndexList unseen;  ///< Channels that have not had a value yet.

  template <class Archive>
  void serialize(Archive& archive) {
    CommandState::serialize(archive);
    archive("parameters", parameters);
    archive("layout", layout);
    archive("unseen", unseen);
  }
};

struct Resumed {
  RunState state;
  std::unique_ptr<Engine> engine;
};

/// Nothing if the options name no state, or one that does not exist yet. Throws UsageError if they contradict it.
std::optional<Resumed> read_state_file(const TrackOptions& options);

}  // namespace reprocs::cli
