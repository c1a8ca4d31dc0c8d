#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include <reprocs/linalg/symmetric_eigen.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// One pack of rows of Z = [basis, frame - mean].
using BasisRows = std::array<Pack, VideoOptions::max_rank + 1>;

inline void read_rows(const Model<float>& model, const Plane& frame, Index row, BasisRows& rows) {
  for (Index k = 0; k < model.rank(); ++k) detail::at(rows, k) = pack(&model.basis(row, k));
  detail::at(rows, model.rank()) = pack(&frame[row]) - pack(&model.mean[row]);
}

/// ZᵀZ. Short stretches are summed in float, and those sums in double.
[[gnu::flatten]] inline Matrix<double> extended_gram(const Model<float>& model, const Plane& frame) {
  constexpr Index stretch = 256 * pack_size;
  const Index size = model.rank() + 1;
  Matrix<double> gram = Matrix<double>::Zero(size, size);
  Matrix<float> sums(pack_size, size * (size + 1) / 2);
  BasisRows rows;
  for (Index first = 0; first < model.channels(); first += stretch) {
    sums.setZero();
    for (Index row = first; row < std::min(first + stretch, model.channels()); row += pack_size) {
      read_rows(model, frame, row, rows);
      float* sum = sums.data();
      for (Index i = 0; i < size; ++i) {
        for (Index j = 0; j <= i; ++j, sum += pack_size) pack(sum) += detail::at(rows, i) * detail::at(rows, j);
      }
    }
    for (Index i = 0, sum = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) gram(j, i) = gram(i, j) += pack(&sums(0, sum++)).sum();
    }
  }
  return gram;
}

/// basis = Z * rotation, in place.
[[gnu::flatten]] inline void rotate_basis(Model<float>& model, const Plane& frame, const Matrix<float>& rotation) {
  constexpr float least_entry = 1e-12F;  // Rows that never vary would otherwise decay into slow denormals.
  BasisRows rows;
  for (Index row = 0; row < model.channels(); row += pack_size) {
    read_rows(model, frame, row, rows);
    for (Index k = 0; k < rotation.cols(); ++k) {
      Pack sum = Pack::Constant(least_entry);
      for (Index j = 0; j < rotation.rows(); ++j) sum += detail::at(rows, j) * rotation(j, k);
      pack(&model.basis(row, k)) = sum;
    }
  }
}

/// Makes the basis the top directions of (1 - weight) * its own covariance + weight * the frame's, in two passes. A
/// strong new direction, such as a lamp, is thus learned from one frame. The basis is not presumed to be orthonormal
/// already, so rounding errors do not build up.
inline void add_to_basis(Model<float>& model, const Plane& frame, double weight) {
  const Index rank = model.rank();
  const Matrix<double> gram = extended_gram(model, frame);
  // Weaker directions than this would be lost in the rounding of the strongest.
  const double least = std::max(1.0, 1e-5 * std::max(model.variances[0], weight * gram(rank, rank)));
  Vector<double> spread(rank + 1);
  spread << ((1 - weight) * model.variances).cwiseMax(least).cwiseSqrt(), std::sqrt(weight);
  const detail::SymmetricEigen eigen = detail::symmetric_eigen(spread.asDiagonal() * gram * spread.asDiagonal());
  model.variances = eigen.values.head(rank).cwiseMax(least / 2);
  const Matrix<double> rotation =
      spread.asDiagonal() * eigen.vectors.leftCols(rank) * model.variances.cwiseSqrt().cwiseInverse().asDiagonal();
  rotate_basis(model, frame, rotation.cast<float>());
}

}  // namespace reprocs::video
