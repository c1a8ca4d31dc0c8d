#pragma once

namespace reprocs::baselines {

/// Runs a batch method until it has converged, or for `most_iterations`.
template <class Solver>
Solver solved(Solver solver, int most_iterations = 100) {
  int iterations = 1;
  while (solver.iterate() && iterations < most_iterations) ++iterations;
  return solver;
}

}  // namespace reprocs::baselines
