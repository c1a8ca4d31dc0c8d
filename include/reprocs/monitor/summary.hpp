#pragma once

#include <optional>
#include <vector>

#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>

namespace reprocs {
namespace detail {

/// Whether a saved number can count rows, and leaves room to go on counting.
constexpr bool is_count(Index number) { return number >= 0 && number < (Index{3} << 61U); }

}  // namespace detail

struct ScoredRow {
  Index row = 0;
  double score = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive("row", row);
    archive("score", score);
  }
};

struct Incident {
  Index began = 0;
  std::optional<Index> ended{};  ///< The first row after it, unless it is still open.
  Index peak_row = 0;
  double peak = 0;                  ///< Its highest score.
  std::vector<Reading> channels{};  ///< Those most to blame, largest share first.

  template <class Archive>
  void serialize(Archive& archive) {
    archive("began", began);
    archive("ended", ended);
    archive("peak_row", peak_row);
    archive("peak", peak);
    archive("channels", channels);
  }
};

struct ChannelRecord {
  Index channel = 0;
  Index alerts = 0;  ///< The rows it spent in spikes and faults.
  double peak_sigmas = 0;
};

struct EventCounts {
  Index outliers = 0;
  Index faults = 0;
  Index new_normals = 0;
  Index changes = 0;
  Index incidents = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive("outliers", outliers);
    archive("faults", faults);
    archive("new_normals", new_normals);
    archive("changes", changes);
    archive("incidents", incidents);
  }
};

/// What the tracker's steps said. It is kept even where scores are off.
struct Tally {
  Index changes = 0;
  Index undetermined = 0;
  Status last_status = Status::ok;

  template <class Scalar>
  void add(const Step<Scalar>& step) {
    changes += step.change_detected ? 1 : 0;
    undetermined += step.status == Status::undetermined ? 1 : 0;
    last_status = step.status;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("changes", changes);
    archive("undetermined", undetermined);
    archive("last_status", last_status);
    archive.expect(detail::is_count(changes) && detail::is_count(undetermined), "the tally");
  }
};

struct Summary {
  Index rows = 0;
  Index gaps = 0;
  Index rank = 0;        ///< At the last row.
  double explained = 0;  ///< The share of a channel's variance in the tracker's fit, outliers aside; their mean.
  EventCounts events;
  std::vector<Incident> incidents;            ///< The 100 with the highest peaks and any open one, in order of time.
  std::vector<Index> changes;                 ///< The rows of the latest 100.
  std::vector<ScoredRow> worst_rows;          ///< The 10 highest peaks of the score, worst first.
  std::vector<ChannelRecord> worst_channels;  ///< The 10 with the most alerts, worst first.
};

}  // namespace reprocs
