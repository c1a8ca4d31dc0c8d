#pragma once

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/alarms/residuals.hpp>
#include <reprocs/monitor/event.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/model/level_model.hpp>

namespace reprocs::detail {

/// One row, with what the tracker and the long memory make of it.
struct Judgement {
  const Evidence& row;
  const StandardRow& standard;
  const Precision& precision;
  const ResidualScale& residuals;
  const MisfitScale& misfits;

  /// A reading beside the tracker's fit if the tracker flagged it, else beside what the other channels predict.
  [[nodiscard]] Reading reading(Index channel) const {
    if (row.flagged(channel) || standard.judged[channel] == 0) return misfits.reading(row, channel);
    return beside(channel, standard.values[channel] - standard.residuals[channel]);
  }

  /// A reading beside a prediction in standard deviations.
  [[nodiscard]] Reading beside(Index channel, double predicted) const {
    return {channel, row.values[channel], precision.mean()[channel] + precision.spread()[channel] * predicted,
            residuals.sigmas(channel, standard.values[channel] - predicted)};
  }
};

}  // namespace reprocs::detail
