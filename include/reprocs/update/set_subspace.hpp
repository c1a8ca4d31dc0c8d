#pragma once

#include <utility>

#include <reprocs/core/frame_reader.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/core/window.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/stats/window_statistics.hpp>
#include <reprocs/update/remainder.hpp>

namespace reprocs {

/// Makes the span of `directions`, in model units, the model's subspace, and measures all its figures on the window.
/// The window must have been split against the model as it was before the call.
template <class Scalar>
void set_subspace(Model<Scalar>& model, std::type_identity_t<Matrix<Scalar>> directions, const Window<Scalar>& window) {
  using Tall = detail::Products<Scalar>;
  detail::require_channels(directions.rows(), model.channels(), "basis");
  orthonormalize(directions, model.threads);
  Matrix<Scalar> left = detail::cleaned_frames(model, window, model.threads);
  const Matrix<Scalar> coefficients = Tall::inner(directions, left, model.threads);
  Tall::add_product(directions, coefficients, -1, left, model.threads);
  const double frames = detail::real(std::max<Index>(detail::informative_frames(window), 1));
  const Remainder remainder = detail::measure_remainder(model, window, left, directions.cols());
  model.set_subspace(std::move(directions), detail::widened(coefficients).rowwise().squaredNorm() / frames, remainder);
}

}  // namespace reprocs
