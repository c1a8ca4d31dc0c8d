#pragma once

#include <string>
#include <utility>
#include <vector>

#include <reprocs/monitor/summary.hpp>

#include "examples/cli/track/engine.hpp"
#include "examples/cli/track/timestamps.hpp"

namespace reprocs::cli {

/// What a run found, for the printed summary and the report.
struct Findings {
  std::string input;
  Summary summary;
  const FinalModel& model;
  const Tally& tally;
  const std::vector<std::string>& names;
  const Timestamps& timestamps;
  Index end_row;  ///< The number after the last row's.
};

/// In bytes. A table shows no more of a cell.
inline constexpr std::size_t longest_cell = 240;

/// Rows of cells, of which the first is the header.
using TextTable = std::vector<std::vector<std::string>>;

/// To three significant digits, with no exponent unless it is very large or small.
std::string rounded(double value);

/// Its name, or "channel 3" if that is only a number.
std::string channel_name(const Findings& findings, Index channel);

/// Up to `most` incidents with the highest peaks, in order of time. One that is still open always counts among them.
std::vector<const Incident*> worst_incidents(const Findings& findings, std::size_t most);

/// Those that the table lists. They are numbered from 1 in this order.
std::vector<const Incident*> listed_incidents(const Findings& findings);

/// The first thing to say: how many incidents there were.
std::string verdict(const Findings& findings);

/// Such as "from 10:00 to 10:40".
std::string period_of(const Findings& findings, const Incident& incident);

/// The channels that bear most of the blame, largest share first.
std::vector<Reading> culprits(const Incident& incident);

std::string percent(double share);

/// The headline figures, each a label and a value.
std::vector<std::pair<std::string, std::string>> headlines(const Findings& findings);

/// Reasons to trust the results less.
std::vector<std::string> caveats(const Tally& tally, const FinalModel& model);

TextTable incidents_table(const Findings& findings);
TextTable changes_table(const Findings& findings);
TextTable worst_rows_table(const Findings& findings);
TextTable worst_channels_table(const Findings& findings);

/// All of these, for a terminal.
std::string summary_text(const Findings& findings);

}  // namespace reprocs::cli
