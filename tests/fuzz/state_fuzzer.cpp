#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/monitor/offline_monitor.hpp>
#include <reprocs/trackers/by_name.hpp>

#include "examples/cli/messages.hpp"
#include "examples/cli/track/state_file.hpp"
#include "memory_file.hpp"

// Random bytes would never get past a state's checksum. So an input is a list of edits to a sound state, whose
// checksums are then put right. What loads must also run.
namespace {

using namespace reprocs;

constexpr Index channels = 6;
constexpr Index most_channels = 12;  // Of the stored samples.
constexpr Index change_frame = 230;

/// Rank 2, with a change, spikes and gaps.
const Matrix<double>& frames() {
  static const Matrix<double> stream = [] {
    Random random(1);
    const Matrix<double> factors = random.normal_matrix<double>(2, 400);
    Matrix<double> values = random.normal_matrix<double>(most_channels, 2) * factors;
    values.rightCols(400 - change_frame).topRows(channels).colwise().reverseInPlace();
    values += 0.01 * random.normal_matrix<double>(most_channels, 400);
    for (Index t = 3; t < values.cols(); t += 7) values(t % channels, t) += t % 3 == 0 ? std::nan("") : 9;
    return values;
  }();
  return stream;
}

void feed(cli::Engine& engine, Index first, Index count) {
  engine.push(frames().block(0, first, engine.channels(), count),
              [](const VectorView<double>& /*row*/, const MonitorResult<double>& /*result*/) {});
}

struct SoundState {
  std::string bytes;
  std::size_t second_record;  ///< Where it starts; the size if there is only one.
};

SoundState sound_state(const std::string& method, bool float32, Index rows) {
  const cli::Needs all{.scores = true, .fills = true, .resumable = true};
  const auto engine = cli::make_engine(
      {.method = method, .float32 = float32, .train = 20, .window = 12, .steps = 3, .needs = all}, channels);
  cli::RunState state;
  state.method = method;
  state.float32 = float32;
  state.layout.channel_of = {0, 1, 2, 3, 4, 5};
  state.layout.channel_names = {"a", "b", "c", "d", "e", "f"};
  feed(*engine, 0, rows);
  std::ostringstream bytes;
  save(state, bytes);
  const std::size_t second_record = bytes.view().size();
  engine->save(bytes);
  return {bytes.str(), second_record};
}

/// Those of the command and of the lone add-ons.
void add_stored_states(std::vector<SoundState>& states) {
  const std::filesystem::directory_iterator folder(REPROCS_SOURCE_DIR "/tests/io/samples");
  for (const std::filesystem::path& path : std::set<std::filesystem::path>(begin(folder), end(folder))) {
    std::stringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    detail::Envelope first(bytes);
    first.payload();
    if (first.kind() != CommandState::kind() && !first.kind().ends_with("<double>")) continue;
    states.push_back({bytes.str(), static_cast<std::size_t>(bytes.tellg())});
  }
}

const std::vector<SoundState>& sound_states() {
  static const std::vector<SoundState> states = [] {
    std::vector<SoundState> all;
    for (const std::string_view method : method_names) {
      for (const Index rows : {10, 205, 255, 280}) all.push_back(sound_state(std::string(method), rows == 255, rows));
    }
    add_stored_states(all);
    return all;
  }();
  return states;
}

void seal(std::string& bytes, std::size_t begin, std::size_t end) {
  if (begin == end) return;
  const std::size_t trailer = end - sizeof(std::uint32_t);
  const std::uint32_t checksum = detail::crc32(std::string_view(bytes).substr(begin, trailer - begin));
  std::memcpy(&bytes[trailer], &checksum, sizeof(checksum));
}

/// Each edit is two bytes of position, a byte of length and origin, and the new bytes. Positions count from either
/// end of either part, since sizes and counters lie around the large matrices.
std::string edited(const SoundState& state, std::basic_string_view<std::uint8_t> edits) {
  std::string bytes = state.bytes;
  while (edits.size() > 3) {
    const std::size_t length = std::min<std::size_t>(1 + (edits[2] & 7U), edits.size() - 3);
    const std::size_t origin = (edits[2] & 8U) != 0 ? state.second_record : 0;
    const std::size_t distance = (edits[0] + 256U * edits[1]) % ((edits[2] & 16U) != 0 ? 600 : bytes.size());
    const std::size_t position = (origin + ((edits[2] & 32U) != 0 ? bytes.size() - distance : distance)) % bytes.size();
    std::memcpy(&bytes[position], &edits[3], std::min(length, bytes.size() - position));
    edits.remove_prefix(3 + length);
  }
  seal(bytes, 0, state.second_record);
  seal(bytes, state.second_record, bytes.size());
  return bytes;
}

void resume_command(const std::string& bytes) {
  cli::TrackOptions options;
  options.state = cli::fuzz::memory_file(bytes);
  const std::optional<cli::Resumed> resumed = cli::read_state_file(options);
  if (resumed->engine->channels() <= most_channels) feed(*resumed->engine, 300, 30);
}

void resume_add_on(const std::string& bytes) {
  std::istringstream stream(bytes);
  auto monitor = load<Monitor<double>>(stream);
  if (monitor.channels() > most_channels) return;
  OfflineMonitor offline(monitor);
  offline.push(frames().block(0, 300, monitor.channels(), 30), {});
  offline.finish({});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const SoundState& state = sound_states()[data[0] % sound_states().size()];
  try {
    (state.second_record < state.bytes.size() ? resume_command : resume_add_on)(edited(state, {data + 1, size - 1}));
  } catch (const cli::DataError&) {
  } catch (const InvalidState&) {
  } catch (const InvalidInput&) {
  }
  return 0;
}
