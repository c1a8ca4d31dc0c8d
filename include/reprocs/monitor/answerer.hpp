#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include <reprocs/core/finite.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/monitor/analysis.hpp>
#include <reprocs/monitor/result.hpp>

namespace reprocs::detail {

/// Makes `filled`, `cleaned` and `uncertainty` from the row and `result.step`, with the tracker's values in the gaps.
template <class Scalar>
void start_fills(const VectorView<Scalar>& row, MonitorResult<Scalar>& result) {
  result.filled = row;
  result.cleaned = result.step.cleaned;
  result.uncertainty.setZero(row.size());
  for (const Index channel : result.step.missing) {
    result.filled[channel] = result.cleaned[channel];
    result.uncertainty[channel] = std::numeric_limits<Scalar>::quiet_NaN();
  }
}

/// Puts a filler's estimates in their place.
template <class Scalar>
void improve_fills(const Values& estimates, const Values& errors, MonitorResult<Scalar>& result) {
  for (const Index channel : result.step.missing) {
    const auto estimate = static_cast<Scalar>(estimates[channel]);
    if (!is_finite(estimate)) continue;  // The squares of the largest numbers overflow.
    result.filled[channel] = result.cleaned[channel] = estimate;
    result.uncertainty[channel] = static_cast<Scalar>(errors[channel]);
  }
}

/// The result of a row of the warm-up, where a gap gets the channel's last reading in the tracker's history.
template <class Scalar>
void answer_unjudged(const VectorView<Scalar>& row, const Step<Scalar>& step, const History<Scalar>& history,
                     MonitorResult<Scalar>& result) {
  result.step = step;
  for (const Index channel : step.missing) {
    Index latest = history.size() - 1;
    while (latest > 0 && history.entries(latest)[channel] == Entry::missing) --latest;
    result.step.cleaned[channel] = history.values(latest)[channel];
  }
  start_fills(row, result);
  result.score = result.threshold = 0;
  result.events.clear();
}

/// Turns any tracker's steps into a monitor's results.
template <class Scalar>
struct Answerer {
  Analysis analysis;
  Tally tally;
  FrameIndex origin = 0;         ///< The tracker's number for row 0.
  FrameIndex summary_start = 0;  ///< And for the first row that the tally counts.

  Evidence evidence;  // Scratch, from here on.
  Verdict verdict;
  bool streamed = false;  // The verdict holds fills.
  MonitorResult<Scalar> result;

  /// Scores the row and learns from it. With `fill`, the streaming filler does so too.
  void analyse(const VectorView<Scalar>& row, const Step<Scalar>& step, bool frozen, bool fill) {
    if (step.frame >= summary_start) tally.add(step);
    verdict.score = verdict.threshold = 0;
    verdict.events.clear();
    const MonitorOptions& options = analysis.options();
    streamed = fill && options.fills;
    if (!options.scores && !options.fills) return;
    evidence.read(row, step, row.size());
    evidence.row -= origin;
    evidence.change_began = std::max<Index>(evidence.change_began - origin, 0);
    evidence.frozen = frozen;
    analysis.push(evidence, streamed, verdict);
  }

  /// The result of the row just analysed.
  MonitorResult<Scalar>& answer(const VectorView<Scalar>& row, const Step<Scalar>& step) {
    result.row = step.frame - origin;
    result.step = step;
    start_fills(row, result);
    if (streamed) improve_fills(verdict.estimates, verdict.errors, result);
    result.score = verdict.score;
    result.threshold = verdict.threshold;
    std::swap(result.events, verdict.events);
    return result;
  }
};

}  // namespace reprocs::detail
