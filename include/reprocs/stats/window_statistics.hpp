#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/model.hpp>
#include <reprocs/core/window.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/noise_edge.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// The least share of its true variance that one of `rank` directions shows in this many frames.
inline double sampling_shrinkage(Index rank, Index frames) {
  return square(1 - std::sqrt(std::min(real(rank) / real(frames + 1), 1.0)));
}

/// A direction with less variance than this may be rounding error.
template <class Scalar>
double rounding_floor(const Model<Scalar>& model) {
  return square(10 * rounding_noise<Scalar>) * model.variances.sum();
}

/// Frames that carry information: neither undetermined nor all zero.
template <class Scalar>
Index informative_frames(const Window<Scalar>& window) {
  Index frames = 0;
  for (Index t = 0; t < window.size(); ++t) {
    const FrameRecord& record = window.record(t);
    const bool zero = record.noise == 0 && window.coefficients().col(t).isZero(0);
    frames += static_cast<Index>(record.inliers > 0 && !zero);
  }
  return frames;
}

/// ‖residuals‖², from the records alone.
template <class Scalar>
double residual_energy(const Window<Scalar>& window) {
  double energy = 0;
  for (Index t = 0; t < window.size(); ++t) energy += square(window.record(t).noise) * real(window.record(t).inliers);
  return energy;
}

/// The mean square of the window's residuals, per inlier.
template <class Scalar>
double residual_variance(const Window<Scalar>& window) {
  Index inliers = 0;
  for (Index t = 0; t < window.size(); ++t) inliers += window.record(t).inliers;
  return residual_energy(window) / real(std::max<Index>(inliers, 1));
}

template <class Scalar>
bool fits_exactly(const Model<Scalar>& model, const Window<Scalar>& window) {
  return residual_variance(window) < square(exact_noise(model));
}

/// The noise per entry, given the `energy` that a fit of this rank to the window left.
template <class Scalar>
double remainder_noise(const Window<Scalar>& window, double energy, Index rank) {
  double freedom = 0;
  for (Index t = 0; t < window.size(); ++t) freedom += real(std::max<Index>(window.record(t).inliers - rank, 0));
  const double frames = real(std::max<Index>(informative_frames(window), 1));
  return std::sqrt(energy /
                   std::max(freedom * std::max(1 - real(rank) / frames, 0.1) * frames / real(window.size()), 1.0));
}

/// The variances of the window's coefficients along their principal axes.
template <class Scalar>
SymmetricEigen coefficient_spectrum(const Window<Scalar>& window) {
  const Matrix<double> coefficients = window.coefficients().template cast<double>();
  const double frames = real(std::max<Index>(informative_frames(window), 1));
  return symmetric_eigen(Small::outer(coefficients, coefficients) / frames);
}

/// L̂: the window's frames with outliers and gaps replaced, in model units.
template <class Scalar>
Matrix<Scalar> cleaned_frames(const Model<Scalar>& model, const Window<Scalar>& window, int threads = 1) {
  Matrix<Scalar> frames = window.residuals();
  Products<Scalar>::add_product(model.basis, window.coefficients(), 1, frames, threads);
  return frames;
}

/// Gives a model that came as a bare basis its variances and noise, if the window can tell them.
template <class Scalar>
void measure_model(Model<Scalar>& model, const Window<Scalar>& window) {
  const Index frames = informative_frames(window);
  if (frames <= model.rank()) return;
  const Vector<double> variances = window.coefficients().template cast<double>().rowwise().squaredNorm() / real(frames);
  const double weakest = std::max(coefficient_spectrum(window).values.minCoeff(), 1e-8 * variances.maxCoeff());
  Vector<double> noise(window.size());
  for (Index t = 0; t < window.size(); ++t) noise[t] = window.record(t).inliers > 0 ? window.record(t).noise : 0;
  // A low quantile, so that a change late in this window is not taken for noise.
  const Index quartile = window.size() - frames + frames / 4;
  std::nth_element(noise.begin(), noise.begin() + quartile, noise.end());
  const Remainder remainder{noise[quartile], noise_edge(noise[quartile], model.channels(), frames)};
  model.set_subspace(std::move(model.basis), variances, remainder, weakest);
}

}  // namespace reprocs::detail
