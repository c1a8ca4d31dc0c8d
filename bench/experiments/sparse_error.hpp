#pragma once

#include <reprocs/sim/stream.hpp>

#include "runs.hpp"

namespace reprocs::experiments {

/// The measure of ReProCS-cPCA's Figure 4, ‖x̂ − x‖² / ‖x‖² with x̂ = y − ℓ̂, for each `interval` frames from `first` on.
inline Vector<double> sparse_errors(const Run& run, const sim::Stream& stream, Index first, Index interval) {
  Vector<double> errors((stream.frames() - first) / interval);
  for (Index k = 0; k < errors.size(); ++k) {
    const Index t = first + k * interval;
    errors[k] = (run.estimate - stream.low_rank).middleCols(t, interval).squaredNorm() /
                stream.sparse.middleCols(t, interval).squaredNorm();
  }
  return errors;
}

}  // namespace reprocs::experiments
