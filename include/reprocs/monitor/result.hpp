#pragma once

#include <functional>
#include <vector>

#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>

namespace reprocs {

/// All that a Monitor says of one row.
template <class Scalar>
struct MonitorResult {
  Index row = 0;               ///< Its number, as events give it.
  Vector<Scalar> filled;       ///< The row with only its gaps replaced.
  Vector<Scalar> cleaned;      ///< The same, with its outliers replaced too.
  Vector<Scalar> uncertainty;  ///< Each fill's standard error: 0 at readings, and NaN where it is not known.
  double score = 0;            ///< How anomalous the row is; 0 where there is nothing to judge by.
  double threshold = 0;        ///< The score above which an incident begins.
  std::vector<Event> events;   ///< Those that are now due, in the order of their rows.
  Step<Scalar> step;           ///< The tracker's split.
};

/// Gets each row and its result, once and in order. Both are valid during the call only. It may be empty.
template <class Scalar>
using MonitorSink = std::function<void(const VectorView<Scalar>& row, const MonitorResult<Scalar>& result)>;

}  // namespace reprocs
