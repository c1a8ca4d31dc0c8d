#pragma once

#include <algorithm>

#include <reprocs/core/model.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs::detail {

/// A model whose basis spans [P_{j-1}, P_j].
///
/// Where the two differ only by their estimation errors, the difference sits on the channels that outliers covered,
/// and would make fits there ill-conditioned. Such directions are left out.
template <class Scalar>
Model<Scalar> joined_model(const Model<Scalar>& earlier, const Model<Scalar>& later) {
  Model<Scalar> joined = later;
  if (earlier.rank() == 0 || !earlier.measured() || !later.measured()) return joined;
  // In the later units, and scaled by their spread, so that each singular value is the variance that P_j would miss.
  const Vector<Scalar> sigmas = earlier.variances.cwiseSqrt().template cast<Scalar>();
  Matrix<Scalar> missed(later.channels(), earlier.rank() + 1);
  missed << earlier.scale.asDiagonal() * earlier.basis * sigmas.asDiagonal(), earlier.mean - later.mean;
  missed = (missed.array().colwise() / later.scale.array()).max(-largest_safe<Scalar>).min(largest_safe<Scalar>);
  project_out<Scalar>(later.basis, missed);
  const Index room = std::min(missed.cols(), (later.channels() - later.rank()) / 2);
  if (room < 1) return joined;
  Directions<Scalar> found = principal_directions<Scalar>(missed, {.wanted = room, .max_iterations = 1});
  found.variances *= real(missed.cols());
  found.keep(found.count_above(std::max(4 * (earlier.residual_peak + later.residual_peak), rounding_floor(later))));
  append_directions(joined.basis, found.basis);
  joined.variances = concatenated(later.variances, found.variances);
  return joined;
}

}  // namespace reprocs::detail
