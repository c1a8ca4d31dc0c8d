#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include <reprocs/monitor/result.hpp>

namespace reprocs::python {

/// The parts of a result that have a value for each channel. Bit k of a `wanted` mask asks for the k-th.
inline constexpr std::array table_names{"filled", "cleaned", "uncertainty", "low_rank", "sparse"};

/// The results of the rows of one call. Python makes arrays only of the parts that are read.
struct Batch {
  Index first_row = 0;
  Index rows = 0;
  std::uint32_t wanted = 0;
  /// The wanted tables, one after another.
  std::variant<Matrix<double>, Matrix<float>> tables;
  Matrix<double> scores;  ///< Then the thresholds, as a second column.
  std::vector<Event> events;
  std::vector<Index> changes;  ///< Where each is thought to have begun.

  template <class Scalar>
  void allocate(Index channels) {
    tables = Matrix<Scalar>(channels, rows * std::popcount(wanted));
    scores.resize(rows, 2);
  }

  /// Of a row from an earlier call, which has waited for the warm-up to end, only the events are news.
  template <class Scalar>
  void add(const MonitorResult<Scalar>& result) {
    events.insert(events.end(), result.events.begin(), result.events.end());
    if (result.step.change_detected) changes.push_back(result.step.change_began + result.row - result.step.frame);
    const Index row = result.row - first_row;
    if (row < 0) return;
    scores.row(row) << result.score, result.threshold;
    const std::array parts{&result.filled, &result.cleaned, &result.uncertainty, &result.step.low_rank,
                           &result.step.sparse};
    Index column = row;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (((wanted >> k) & 1U) == 0) continue;
      std::get<Matrix<Scalar>>(tables).col(column) = *parts[k];
      column += rows;
    }
  }
};

}  // namespace reprocs::python
