#include "state_file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

void require_same_parameters(const TrackOptions& options, const RunState& state) {
  const std::vector<std::string>& saved = state.parameters;
  for (const std::string& given : options.parameters) {
    if (given == "--method " + state.method || std::find(saved.begin(), saved.end(), given) != saved.end()) continue;
    throw UsageError(options.state, " was started with ", saved.empty() ? "no parameters" : list_of(saved),
                     " and cannot go on with ", given, "; leave that out, or name a new state file");
  }
}

}  // namespace

std::optional<Resumed> read_state_file(const TrackOptions& options) {
  if (options.state.empty() || !std::filesystem::exists(options.state)) return std::nullopt;
  std::ifstream stream(options.state, std::ios::binary);
  if (!stream) throw DataError("cannot read ", options.state, ": ", system_reason());
  try {
    Resumed resumed{load<RunState>(stream), nullptr};
    require_same_parameters(options, resumed.state);
    resumed.engine = load_engine(options.tracker, resumed.state, stream);
    resumed.state.version1.reset();
    if (resumed.engine->channels() != detail::count(resumed.state.layout.channel_names) ||
        !detail::lists_channels(resumed.state.unseen, resumed.engine->channels())) {
      throw InvalidState("the saved tracker and the saved table have different channels");
    }
    return resumed;
  } catch (const InvalidState& error) {
    throw DataError("cannot resume from ", options.state, ": ", error.what());
  }
}

}  // namespace reprocs::cli
