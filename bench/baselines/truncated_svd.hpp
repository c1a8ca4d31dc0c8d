#pragma once

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/principal_directions.hpp>

namespace reprocs::baselines {

struct TruncatedSvd {
  Matrix<double> left;
  Vector<double> values;
};

/// The top left singular vectors and values, by a few sweeps of subspace iteration: enough for a starting point.
inline TruncatedSvd truncated_svd(const MatrixView<double>& matrix, Index rank) {
  const auto found = detail::principal_directions<double>(matrix, {.wanted = rank, .max_iterations = 2});
  return {found.basis, (found.variances * detail::real(matrix.cols())).cwiseSqrt()};
}

}  // namespace reprocs::baselines
