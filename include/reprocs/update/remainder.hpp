#pragma once

#include <algorithm>

#include <reprocs/core/model.hpp>
#include <reprocs/core/window.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/window_statistics.hpp>

// The guards that the papers' updates share, on the remainder: the part of a window that a basis leaves unexplained.
namespace reprocs::detail {

/// The dense directions of `remainder` that pass `search.floor` and stand clear of the noise that is left beneath them.
/// `start` is the end of the basis, if they are to replace that.
template <class Scalar>
Directions<Scalar> significant_directions(const Model<Scalar>& model, const Window<Scalar>& window,
                                          Matrix<Scalar>& remainder, DirectionSearch search,
                                          const Matrix<Scalar>& start = {}) {
  const Index frames = informative_frames(window);
  const auto clear_of = [&](double noise) { return 2 * noise_edge(noise, model.channels(), frames); };
  const double everything = remainder_noise(window, static_cast<double>(remainder.squaredNorm()), 0);
  search.floor = std::max({search.floor, clear_of(std::min(model.noise, everything)), rounding_floor(model)});
  search.wanted = std::min(search.wanted, frames / 2);
  Directions<Scalar> found = dense_directions(remainder, search, start);
  const auto energy = static_cast<double>(remainder.squaredNorm());
  Index kept = found.size();
  for (; kept > 0; --kept) {
    const double beneath = std::max(energy - real(remainder.cols()) * found.variances.head(kept).sum(), 0.0);
    if (found.variances[kept - 1] > clear_of(remainder_noise(window, beneath, kept))) break;
  }
  found.keep(kept);
  found.keep_incoherent(leverages<Scalar>(model.basis.leftCols(model.rank() - start.cols())));
  return found;
}

/// What a basis of this rank left unexplained, so that no threshold falls below it.
template <class Scalar>
Remainder measure_remainder(const Model<Scalar>& model, const Window<Scalar>& window, Matrix<Scalar>& remainder,
                            Index rank) {
  const double noise = remainder_noise(window, static_cast<double>(remainder.squaredNorm()), rank);
  const double edge = noise_edge(noise, model.channels(), informative_frames(window));
  const double floor = std::max(edge, 1e-6 * model.weakest_variance);
  const Directions<Scalar> found =
      dense_directions(remainder, {.floor = floor, .tolerance = 0.1, .max_iterations = 3, .threads = model.threads});
  return {noise, found.size() > 0 ? found.variances[0] : edge};
}

}  // namespace reprocs::detail
