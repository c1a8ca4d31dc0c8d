#include <algorithm>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/io/checkpoint.hpp>

#include "examples/cli/messages.hpp"
#include "examples/cli/track/state_file.hpp"
#include "memory_file.hpp"

// Random bytes would never get past a state's checksum. So an input is a list of edits to a sound state, whose
// checksums are then put right. What loads must also run.
namespace {

using namespace reprocs;

constexpr Index channels = 6;
constexpr Index change_frame = 230;

/// Rank 2, with a change, spikes and gaps.
const Matrix<double>& frames() {
  static const Matrix<double> stream = [] {
    Random random(1);
    const Matrix<double> factors = random.normal_matrix<double>(2, 400);
    Matrix<double> values = random.normal_matrix<double>(channels, 2) * factors;
    values.rightCols(400 - change_frame).colwise().reverseInPlace();
    values += 0.01 * random.normal_matrix<double>(channels, 400);
    for (Index t = 3; t < values.cols(); t += 7) values(t % channels, t) += t % 3 == 0 ? std::nan("") : 9;
    return values;
  }();
  return stream;
}

void feed(cli::Engine& engine, cli::Monitors& monitors, Index first, Index count) {
  engine.push(frames().middleCols(first, count),
              [&monitors](const VectorView<double>& frame, const Step<double>& step) {
                if (monitors.filler) monitors.filler->push(frame, step);
                if (monitors.scorer) monitors.scorer->push(frame, step);
                monitors.detector->push(frame, step);
              });
}

struct SoundState {
  std::string bytes;
  std::size_t tracker_start;
};

SoundState sound_state(const std::string& method, bool float32, Index rows) {
  const auto engine =
      cli::make_engine({.method = method, .float32 = float32, .train = 20, .window = 12, .steps = 3}, channels);
  cli::RunState state{method, float32, {}, {}, {}, {}};
  state.layout.channel_of = {0, 1, 2, 3, 4, 5};
  state.layout.channel_names = {"a", "b", "c", "d", "e", "f"};
  state.monitors = {GapFiller<double>(channels), AnomalyScorer<double>(channels), EventDetector<double>(channels), {}};
  feed(*engine, state.monitors, 0, rows);
  std::ostringstream bytes;
  save(state, bytes);
  const std::size_t tracker_start = bytes.view().size();
  engine->save(bytes);
  return {bytes.str(), tracker_start};
}

const std::vector<SoundState>& sound_states() {
  static const std::vector<SoundState> states = [] {
    std::vector<SoundState> all;
    for (const std::string& method : cli::method_names()) {
      for (const Index rows : {10, 205, 255, 280}) all.push_back(sound_state(method, rows == 255, rows));
    }
    return all;
  }();
  return states;
}

void seal(std::string& bytes, std::size_t begin, std::size_t end) {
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
    const std::size_t origin = (edits[2] & 8U) != 0 ? state.tracker_start : 0;
    const std::size_t distance = (edits[0] + 256U * edits[1]) % ((edits[2] & 16U) != 0 ? 600 : bytes.size());
    const std::size_t position = (origin + ((edits[2] & 32U) != 0 ? bytes.size() - distance : distance)) % bytes.size();
    std::memcpy(&bytes[position], &edits[3], std::min(length, bytes.size() - position));
    edits.remove_prefix(3 + length);
  }
  seal(bytes, 0, state.tracker_start);
  seal(bytes, state.tracker_start, bytes.size());
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  cli::TrackOptions options;
  options.state = cli::fuzz::memory_file(edited(sound_states()[data[0] % sound_states().size()], {data + 1, size - 1}));
  try {
    std::optional<cli::Resumed> resumed = cli::read_state_file(options);
    feed(*resumed->engine, resumed->state.monitors, 300, 30);
  } catch (const cli::DataError&) {
  } catch (const InvalidInput&) {
  }
  return 0;
}
