#pragma once

#include <cmath>
#include <limits>

#include <Eigen/Core>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/sim/require.hpp>

namespace reprocs::sim {

/// An orthonormal basis of a uniformly random subspace.
inline Matrix<double> random_basis(Random& random, Index channels, Index rank) {
  detail::require_between("rank", rank, Index{0}, channels);
  Matrix<double> basis = random.normal_matrix<double>(channels, rank);
  orthonormalize(basis);
  return basis;
}

/// exp(δ(G − Gᵀ))·basis for a standard normal G: every direction turns a little.
/// While it is small, the subspace error this makes is about 1.6 δ √channels.
inline Matrix<double> rotated_basis(Random& random, Matrix<double> basis, double delta) {
  detail::require_between("delta", delta, 0.0, 1.0);
  const Index channels = basis.rows();
  const Matrix<double> normal = random.normal_matrix<double>(channels, channels);
  // The exponent's norm is near 3δ√n. Stages of norm 1 keep the Taylor series from cancelling.
  const double stages = std::ceil(3 * delta * std::sqrt(static_cast<double>(channels)));
  const Matrix<double> skew = delta / std::fmax(stages, 1) * (normal - normal.transpose());
  for (Index stage = 0; stage < static_cast<Index>(stages); ++stage) {
    Matrix<double> term = basis;
    for (int order = 1; term.norm() > std::numeric_limits<double>::epsilon(); ++order) {
      term = skew * term / order;
      basis += term;
    }
  }
  return basis;
}

/// Turns one column of `basis` by `angle` radians, toward a random direction outside its span.
/// This is the only kind of change that s-ReProCS allows.
inline Matrix<double> turned_direction(Random& random, Matrix<double> basis, Index column, double angle) {
  detail::require_between("rank", basis.cols(), Index{1}, basis.rows() - 1);
  detail::require_between("column", column, Index{0}, basis.cols() - 1);
  Vector<double> outside = random.normal_matrix<double>(basis.rows(), 1);
  outside -= basis * (basis.transpose() * outside);
  basis.col(column) = std::cos(angle) * basis.col(column) + std::sin(angle) * outside.normalized();
  return basis;
}

/// Independent coefficients, one column a frame. Row i is uniform on ±bounds[i].
inline Matrix<double> coefficients(Random& random, const Vector<double>& bounds, Index frames) {
  detail::require_at_least("frames", frames, Index{0});
  Matrix<double> values(bounds.size(), frames);
  for (Index frame = 0; frame < frames; ++frame) {
    for (Index row = 0; row < bounds.size(); ++row) {
      values(row, frame) = bounds[row] * random.uniform(-1.0, 1.0);
    }
  }
  return values;
}

/// Coefficients as in the NORST authors' experiment: the bounds fall evenly from √50 to half that.
inline Matrix<double> coefficients(Random& random, Index rank, Index frames) {
  detail::require_at_least("rank", rank, Index{0});
  const double largest = std::sqrt(50.0);
  return coefficients(random, Vector<double>::LinSpaced(rank, largest, largest / 2).eval(), frames);
}

}  // namespace reprocs::sim
