#pragma once

#include <optional>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/tracker_options.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs {

struct MonitorOptions {
  double sensitivity = 1;         ///< Higher finds smaller outliers, faults and incidents, with more false alarms.
  Index patience = 1000;          ///< Rows after which a lasting fault or incident becomes the new normal.
  Index memory = 20000;           ///< The number of past rows that define what is ordinary.
  std::optional<Index> period{};  ///< The season's length in rows, or 0 for none. By default it comes from the data.

  /// Holds events back for a few rows, until a spike is known not to be the start of a fault. Without it every event
  /// comes with its own row, and a fault's first row is reported as an outlier too.
  bool hold_spikes = true;

  bool scores = true;  ///< Off saves the time that scores, events and the summary take.
  bool fills = true;   ///< Off saves the time that filling takes; gaps then get the tracker's fit.

  void validate() const {
    detail::require_between("sensitivity", sensitivity, 0.01, 2.5);
    detail::require_between("patience", patience, 50, 1'000'000'000);
    detail::require_between("memory", memory, 100, Index{1} << 40U);
    detail::require_between("period", period, 0, max_held_frames);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sensitivity", sensitivity);
    archive("patience", patience);
    archive("memory", memory);
    archive("period", period);
    archive("hold_spikes", hold_spikes);
    archive("scores", scores);
    archive("fills", fills);
    validate();
  }
};

}  // namespace reprocs
