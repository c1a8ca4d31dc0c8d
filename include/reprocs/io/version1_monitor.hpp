#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/io/fields.hpp>
#include <reprocs/io/version1.hpp>
#include <reprocs/io/version1_fill.hpp>
#include <reprocs/io/version1_score.hpp>

namespace reprocs {

template <class Scalar, class Tracker>
class Monitor;

// Version 1 had five add-ons where there is now one Monitor.
namespace detail::version1 {

/// The add-ons that a state held, with the field names of version1_layout.hpp. Each should have `channels` channels.
struct AddOns {
  Index channels = 0;
  std::optional<Fields> filler{};
  std::optional<Fields> offline_filler{};
  std::optional<Fields> scorer{};
  std::optional<Fields> detector{};
  std::optional<Fields> summarizer{};
};

inline Fields summarizer_from(const Fields& old) {
  const auto totals = old.get<std::vector<Fields>>("totals");
  Fields explained;
  for (const char* name : {"inliers", "mean", "variation", "misfit"}) {
    Vector<double> column(count(totals));
    for (Index channel = 0; channel < column.size(); ++channel) column[channel] = at(totals, channel).get<double>(name);
    explained.set(name, column);
  }
  Fields counts;
  for (const char* name : {"outliers", "faults", "new_normals"}) counts.set(name, old.get<Index>(name));
  counts.set("changes", old.get<Index>("change_count"));
  Fields incidents;
  incidents.set("peaks", old.get<Fields>("worst_rows")).set("peak", old.get<Fields>("incident"));
  incidents.set("last_high", old.get<Index>("last_high"));
  Fields fields = old;  // The changes, rows, gaps and rank keep their names.
  fields.set("explained", explained).set("alerts", totals).set("counts", counts).set("incidents", incidents);
  return fields.set("next_row", old.get<Index>("rows"));
}

/// The fields of detail::Parts. They load over fresh parts, so whatever is left out starts anew.
inline Fields parts_from(const AddOns& old) {
  Fields parts;
  parts.set("watch", watch_from(old.channels, old.scorer, old.detector, old.filler));
  if (old.filler) parts.set("filler", filler_from(*old.filler));
  if (old.offline_filler)
    parts.set("offline_filler", std::optional(offline_filler_from(*old.offline_filler, old.channels)));
  if (old.summarizer) parts.set("summarizer", summarizer_from(*old.summarizer));
  return parts;
}

/// `options` holds the monitor's options that no add-on stored. The monitor's next row gets the number `rows`.
template <class Tracker>
Fields monitor_from(const AddOns& old, Fields options, const Tracker& tracker, Index rows) {
  constexpr double sigmas_at_sensitivity_1 = 5;
  constexpr double longest_memory = 1e15;
  if (old.scorer) {
    const auto memory = old.scorer->get<double>("memory");
    expect_state(memory >= 0 && memory < longest_memory, "the score's memory");
    options.set("memory", static_cast<Index>(memory));
  }
  if (old.detector) {
    options.set("sensitivity", sigmas_at_sensitivity_1 / old.detector->get<double>("least_sigmas"));
    options.set("hold_spikes", old.detector->get<bool>("hold"));
  }
  expect_state(rows >= 0, "its rows");
  Fields fields;
  fields.set("options", options).set("parts", parts_from(old)).set("origin", tracker.frames() - rows);
  return fields.append("tracker", encoded(tracker));
}

/// Reads an add-on that was saved alone into `old`, and returns its count of rows.
inline Index read_add_on(Envelope& envelope, AddOns& old) {
  const std::string name = envelope.kind().substr(0, envelope.kind().find('<'));
  std::optional<Fields>* const part = name == "GapFiller"          ? &old.filler
                                      : name == "OfflineGapFiller" ? &old.offline_filler
                                      : name == "AnomalyScorer"    ? &old.scorer
                                      : name == "EventDetector"    ? &old.detector
                                      : name == "Summarizer"       ? &old.summarizer
                                                                   : nullptr;
  if (part == nullptr) throw InvalidState(text("the saved state holds \"", envelope.kind(), "\", not a monitor"));
  const Fields& fields = part->emplace(fields_of(envelope));
  const auto list = [&fields](const char* field) { return fields.get<std::vector<Fields>>(field); };
  old.channels = fields.get<Index>("channels", count(list(old.detector ? "watches" : "totals")));
  // The file's size must justify allocating this many channels, but an empty offline filler is tiny at any width.
  constexpr Index most_unproven_channels = 4096;
  constexpr Index least_bytes_per_channel = 16;
  expect_state(old.channels > 0 &&
                   old.channels <= std::max(most_unproven_channels, count(fields.bytes) / least_bytes_per_channel),
               "its channels");
  if (old.offline_filler) return count(list("rows"));
  if (old.detector || old.summarizer) return fields.get<Index>(old.detector ? "row" : "rows");
  const std::vector<Fields> groups = list("groups");
  expect_state(!groups.empty(), "its channels");
  const auto moments = groups.front().get<Fields>("moments");
  const auto absorbed = moments.get<Index>("rows");
  const auto batched = moments.get<Index>("filled");
  expect_state(std::min(absorbed, batched) >= 0 && std::max(absorbed, batched) < Index{1} << 60U, "its rows");
  return absorbed + batched;
}

/// An add-on that was saved alone loads as a monitor with that part and a new tracker.
template <class Scalar, class Tracker>
struct Upgrade<Monitor<Scalar, Tracker>> {
  static Fields from(Envelope& envelope) {
    AddOns old;
    const Index rows = read_add_on(envelope, old);
    if constexpr (std::is_constructible_v<Tracker, Index>) {
      return monitor_from(old, {}, Tracker(old.channels), rows);
    } else {
      throw InvalidState("a lone add-on loads only into a monitor whose tracker can be made from its channels");
    }
  }
};

}  // namespace detail::version1
}  // namespace reprocs
