#pragma once

#include <string>
#include <vector>

#include "engine.hpp"
#include "examples/cli/formats/row_reader.hpp"
#include "examples/cli/output_file.hpp"

namespace reprocs::cli {

/// The command line of `reprocs track`. An output that was not asked for has an empty path.
struct TrackOptions {
  std::string input;
  ReadOptions read;
  TrackerSettings tracker;
  std::vector<std::string> parameters;  ///< Those of `tracker` that were given and that a state fixes: "--rank 30".

  std::string low_rank;
  std::string sparse;
  std::string cleaned;
  std::string filled;
  std::string uncertainty;
  std::string scores;
  std::string basis;
  std::string events;
  std::string report;

  std::string state;
  double save_every = 60;  ///< Seconds, in a live stream.

  [[nodiscard]] std::vector<NamedPath> tables() const {
    return {{"--low-rank", low_rank},       {"--sparse", sparse}, {"--cleaned", cleaned}, {"--filled", filled},
            {"--uncertainty", uncertainty}, {"--scores", scores}, {"--basis", basis}};
  }

  [[nodiscard]] bool writes_fills() const { return !(cleaned + filled + uncertainty).empty(); }
  [[nodiscard]] bool writes_rows() const { return writes_fills() || !(low_rank + sparse + scores).empty(); }

  /// With no output option, a summary is the result.
  [[nodiscard]] bool prints_summary() const { return !writes_rows() && (basis + events + report).empty(); }
  [[nodiscard]] bool needs_summary() const { return prints_summary() || !report.empty(); }
  [[nodiscard]] bool needs_scores() const { return needs_summary() || !(scores + events).empty(); }
};

/// Does all that the options ask.
void run_track(TrackOptions options);

}  // namespace reprocs::cli
