#pragma once

#include <string>
#include <vector>

#include "findings.hpp"
#include "timeline.hpp"

// The report's charts, each as inline SVG. Those over time shade the incidents.
namespace reprocs::cli {

/// The score and its threshold, with the numbers of the listed incidents.
std::string score_chart(const Timeline& timeline, const Findings& findings, double height);

/// The readings against the expected values, each as its range within a span.
std::string channel_chart(const Timeline& timeline, const Findings& findings, Index channel);

/// The channels that have spikes or faults, those with the most first.
std::vector<Index> troubled_channels(const Timeline& timeline);

/// A labelled line for each of the channels, with time across.
std::string trouble_map(const Timeline& timeline, const Findings& findings, const std::vector<Index>& channels);

std::string spectrum_chart(const FinalModel& model);

}  // namespace reprocs::cli
