#include "event_json.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

namespace reprocs::cli {

std::string event_line(const Event& event, const std::vector<std::string>& names, const Timestamps& timestamps) {
  using Json = nlohmann::ordered_json;
  Json line{{"row", event.row}};
  if (const std::string stamp = timestamps.at(event.row); !stamp.empty()) line["timestamp"] = stamp;
  line["type"] = to_string(event.type);
  if (event.type != EventType::outlier) line["began"] = event.began;
  if (event.concerns_incident()) line["score"] = std::round(100 * event.score) / 100;
  if (event.type != EventType::subspace_change) {
    line["count"] = event.count;
    Json& channels = line["channels"] = Json::array();
    for (const Reading& reading : event.channels) {
      Json& channel = channels.emplace_back();
      channel["name"] = detail::at(names, reading.channel);
      if (event.concerns_incident()) channel["share"] = std::round(1000 * reading.share) / 1000;
      channel["value"] = reading.value;
      channel["expected"] = reading.expected;
      channel["sigmas"] = std::round(10 * reading.sigmas) / 10;
    }
  }
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';  // Names need not be UTF-8.
}

}  // namespace reprocs::cli
