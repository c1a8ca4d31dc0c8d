#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include <reprocs/linalg/symmetric_eigen.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// basis = [basis, extra] * rotation, in place.
[[gnu::flatten]] inline void rotate_basis(Matrix<float>& basis, const Plane& extra, const Matrix<float>& rotation) {
  constexpr float above_denormals = 1e-12F;  // Rows that never vary would otherwise decay into slow arithmetic.
  const Index rank = basis.cols();
  std::array<Pack, VideoOptions::max_rank> old;
  for (Index row = 0; row < basis.rows(); row += pack_size) {
    for (Index k = 0; k < rank; ++k) detail::at(old, k) = pack(&basis(row, k));
    for (Index k = 0; k < rank; ++k) {
      Pack sum = pack(&extra[row]) * rotation(rank, k) + above_denormals;
      for (Index j = 0; j < rank; ++j) sum += detail::at(old, j) * rotation(j, k);
      pack(&basis(row, k)) = sum;
    }
  }
}

/// Makes the basis the top directions of (1 - weight) * its own covariance + weight * sample sampleᵀ. A strong new
/// direction, such as a lamp, is thus learned from one frame. The sample is used up.
inline void add_to_basis(Model<float>& model, Plane& sample, double weight) {
  const Index rank = model.rank();
  Vector<double> parts = Vector<double>::Zero(rank + 1);
  for (int pass = 0; pass < 2; ++pass) {  // After one pass, rounding would build up from update to update.
    for (Index k = 0; k < rank; ++k) {
      const float part = model.basis.col(k).dot(sample);
      sample -= part * model.basis.col(k);
      parts[k] += part;
    }
  }
  const double remainder = sample.norm();
  const bool is_new = remainder > 1e-2 + 1e-4 * parts.norm();
  parts[rank] = is_new ? remainder : 0;

  Matrix<double> covariance = weight * parts.lazyProduct(parts.transpose());
  covariance.diagonal().head(rank) += (1 - weight) * model.variances;
  const SymmetricEigen eigen = symmetric_eigen(covariance);
  Matrix<float> rotation = eigen.vectors.leftCols(rank).cast<float>();
  rotation.row(rank) *= is_new ? static_cast<float>(1 / remainder) : 0;
  rotate_basis(model.basis, sample, rotation);
  model.variances = eigen.values.head(rank).cwiseMax(1.0);
}

}  // namespace reprocs::video
