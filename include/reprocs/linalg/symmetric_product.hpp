#pragma once

#include <array>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/small_cholesky.hpp>

namespace reprocs::detail {

/// result = matrix * vector, for a symmetric matrix. All three are padded with zeros to whole lanes.
/// The time goes into reading the matrix, so each tile below the diagonal also serves as its mirror image. Eigen's
/// own symmetric product is slower than its general one at these sizes.
inline void symmetric_product(const Matrix<double>& matrix, const double* vector, double* result) {
  const Index size = matrix.rows();
  for (Index i = 0; i < size; i += lane_size) lane(result + i).setZero();
  for (Index j = 0; j < size; j += lane_size) {
    const double* const columns = matrix.data() + j * size;
    std::array<Lane<double>, lane_size> mirrored;
#pragma GCC unroll 8
    for (Index k = 0; k < lane_size; ++k) at(mirrored, k) = lane(columns + k * size + j) * lane(vector + j);
    for (Index i = j + lane_size; i < size; i += lane_size) {
      const Lane<double> part = lane(vector + i);
      Lane<double> sum = lane(result + i);
#pragma GCC unroll 8
      for (Index k = 0; k < lane_size; ++k) {
        const Lane<double> entries = lane(columns + k * size + i);
        sum += entries * vector[j + k];
        at(mirrored, k) += entries * part;
      }
      lane(result + i) = sum;
    }
#pragma GCC unroll 8
    for (Index k = 0; k < lane_size; ++k) result[j + k] += at(mirrored, k).sum();
  }
}

}  // namespace reprocs::detail
