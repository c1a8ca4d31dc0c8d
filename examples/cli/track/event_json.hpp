#pragma once

#include <string>
#include <vector>

#include <reprocs/monitor/event.hpp>

#include "timestamps.hpp"

namespace reprocs::cli {

/// One line of JSON, with its line feed.
std::string event_line(const Event& event, const std::vector<std::string>& names, const Timestamps& timestamps);

}  // namespace reprocs::cli
