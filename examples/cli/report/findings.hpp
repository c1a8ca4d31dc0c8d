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
};

/// Rows of cells, of which the first is the header.
using TextTable = std::vector<std::vector<std::string>>;

/// To three significant digits, with no exponent unless it is very large or small.
std::string rounded(double value);

/// The headline figures, each a label and a value.
std::vector<std::pair<std::string, std::string>> headlines(const Findings& findings);

/// Reasons to trust the results less.
std::vector<std::string> caveats(const Tally& tally);

TextTable changes_table(const Findings& findings);
TextTable worst_rows_table(const Findings& findings);
TextTable worst_channels_table(const Findings& findings);

/// All of these, for a terminal.
std::string summary_text(const Findings& findings);

}  // namespace reprocs::cli
