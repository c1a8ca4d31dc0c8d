#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "examples/cli/track/engine.hpp"
#include "timeline.hpp"

// The report's charts, each as inline SVG.
namespace reprocs::cli {

std::string score_chart(const Timeline& timeline);

/// Channels down, time across. Neighbouring channels share a line if there are many.
std::string outlier_map(const Timeline& timeline, const std::vector<std::string>& names);

std::string channel_chart(const Timeline& timeline, std::size_t channel);

std::string spectrum_chart(const FinalModel& model);

}  // namespace reprocs::cli
