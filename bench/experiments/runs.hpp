#pragma once

#include <algorithm>
#include <ctime>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

#include "bench/baselines/solve.hpp"

namespace reprocs::experiments {

/// The processor time that `work` takes, which other programs disturb less than they do the time on the clock.
template <class Work>
double processor_seconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// What one method made of one stream.
struct Run {
  Matrix<double> estimate;           ///< Of the low-rank part.
  double microseconds = 0;           ///< Per frame.
  Vector<double> subspace_errors{};  ///< After each interval.
};

struct Following {
  Index first = 0;     ///< The first frame to push.
  Index interval = 0;  ///< Frames between measurements of the subspace error; 0 for none.
  Vector<double> Step<double>::*output = &Step<double>::cleaned;  ///< A library tracker's estimate: the papers' ℓ̂.
};

/// Pushes frames one by one to a library tracker or a peer. Only that and storing the estimates is timed.
template <class Online>
Run follow(Online method, const sim::Stream& stream, const Following& how) {
  Run run{stream.observed};
  const Index interval = how.interval > 0 ? how.interval : stream.frames();
  run.subspace_errors.setOnes(stream.frames() / interval);
  for (Index t = how.first; t < stream.frames();) {
    const Index end = std::min(stream.frames(), (t / interval + 1) * interval);
    run.microseconds += processor_seconds([&] {
      for (; t < end; ++t) {
        if constexpr (requires { method.low_rank(); }) {
          method.push(stream.observed.col(t));
          run.estimate.col(t) = method.low_rank();
        } else {
          run.estimate.col(t) = method.push(stream.observed.col(t)).*how.output;
        }
      }
    });
    if (how.interval > 0 && end % interval == 0) {
      run.subspace_errors[end / interval - 1] = sim::subspace_error(method.basis(), stream.basis_at(end - 1));
    }
  }
  run.microseconds *= 1e6 / detail::real(stream.frames() - how.first);
  return run;
}

/// Times `fill(estimate)`, which estimates all the frames at once.
template <class Fill>
Run batch(const Matrix<double>& frames, Fill fill) {
  Run run{frames};
  run.microseconds = processor_seconds([&] { fill(run.estimate); }) * 1e6 / detail::real(frames.cols());
  return run;
}

/// The offline ℓ̂, with the training timed too.
template <class TrackerType>
Run smoothed(TrackerType tracker, const Matrix<double>& frames) {
  return batch(frames, [&](Matrix<double>& estimate) {
    const auto keep = [&](const VectorView<double>& /*frame*/, const Step<double>& step) {
      estimate.col(static_cast<Index>(step.frame)) = step.cleaned;
    };
    Smoother<TrackerType> smoother(tracker);
    smoother.push(frames, keep);
    smoother.finish(keep);
  });
}

/// Runs a batch peer on all the frames, for `iterations` at most.
template <class Solver, class... Arguments>
Run solved(const Matrix<double>& frames, int iterations, const Arguments&... arguments) {
  return batch(frames, [&](Matrix<double>& estimate) {
    estimate = baselines::solved(Solver(frames, arguments...), iterations).low_rank();
  });
}

inline Run by_alt_proj(const Matrix<double>& frames, const AltProjOptions& options) {
  return batch(frames, [&](Matrix<double>& estimate) { estimate = alt_proj(frames, options).low_rank; });
}

/// A row of a table.
template <class... Numbers>
Vector<double> row(Numbers... numbers) {
  Vector<double> values(sizeof...(numbers));
  Index next = 0;
  ((values[next++] = static_cast<double>(numbers)), ...);
  return values;
}

}  // namespace reprocs::experiments
