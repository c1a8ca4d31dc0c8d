#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <reprocs/monitor/result.hpp>
#include <reprocs/monitor/summary.hpp>

#include "timeline.hpp"

namespace reprocs::cli {

/// So many of the worst incidents get charts of their own.
inline constexpr std::size_t charted_incidents = 5;

/// What the report draws, in memory that does not grow with the rows: the whole run coarsely, and the rows around the
/// worst incidents closely.
class Recording {
 public:
  explicit Recording(Index channels);

  void add(const VectorView<double>& row, const MonitorResult<double>& result, const std::string& timestamp);
  /// Call it after the last row, with the events that were still held back.
  void finish(const std::vector<Event>& last_events);

  [[nodiscard]] const Timeline& whole() const { return whole_; }
  /// The closest view that there is. That of a long incident may show only its start.
  [[nodiscard]] const Timeline& around(const Incident& incident) const;

 private:
  struct CloseUp {
    Index began = 0;
    std::optional<Index> ended{};
    double peak = 0;  ///< Known once it has ended.
    std::optional<Timeline> timeline{};
  };

  void follow(const Event& event);
  void mark_outlier(Index channel, Index row);
  void end_fault(Index channel, Index end);
  /// The rows shown on either side of the incident.
  [[nodiscard]] Index margin(const CloseUp& close_up) const;
  [[nodiscard]] Index end_of_view(const CloseUp& close_up) const;
  void capture(CloseUp& close_up) const;

  Index channels_;
  Timeline whole_;
  Index recent_rows_;
  std::vector<ChartRow> recent_;  ///< A ring, in which the run's row i is at i modulo `recent_rows_`.
  std::vector<CloseUp> close_ups_;
  std::map<Index, Index> faulty_since_;  ///< By channel.
};

}  // namespace reprocs::cli
