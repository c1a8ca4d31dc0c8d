#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>
#include <reprocs/stats/noise_edge.hpp>

namespace reprocs::detail {

/// One number per channel.
using Values = Eigen::ArrayXd;

/// sum += rowsᵀ rows, for a symmetric `sum`. Only the panels of one triangle are multiplied, and of `lower` triangular
/// rows only the part that is not zero.
inline void add_gram(const Matrix<double>& rows, Matrix<double>& sum, bool lower = false) {
  constexpr Index panel = 48;
  const Index size = sum.rows();
  for (Index first = 0; first < size; first += panel) {
    const Index width = std::min(panel, size - first);
    const auto part = rows.bottomRows(rows.rows() - (lower ? first : 0));
    sum.block(0, first, first + width, width) +=
        Small::inner(part.leftCols(first + width), part.middleCols(first, width));
    sum.block(first, 0, width, first) = sum.block(0, first, first, width).transpose().eval();
  }
}

/// How channels move together. The diagonal is taken to be 1, whatever is stored there.
/// The weak directions matter, so the whole matrix is kept while that is cheap. A wider table keeps F, where F Fᵀ holds
/// the strong directions, and its cost is linear in the channels.
class Correlation {
 public:
  static constexpr Index widest_dense = 512;
  static constexpr Index factors = 24;

  Correlation() = default;
  explicit Correlation(Index channels)
      : matrix_(Matrix<double>::Zero(channels, channels <= widest_dense ? channels : factors)) {}

  [[nodiscard]] Index channels() const { return matrix_.rows(); }
  [[nodiscard]] bool dense() const { return channels() <= widest_dense; }
  /// The matrix itself if dense(), else F.
  [[nodiscard]] const Matrix<double>& matrix() const { return matrix_; }

  /// The principal directions of F that stand above what the channels' own noise forms by chance in this many rows.
  [[nodiscard]] Matrix<double> strong_factors(Index rows) const {
    const SymmetricEigen axes = symmetric_eigen(Small::inner(matrix_, matrix_));
    const double noise = std::sqrt(std::max(1 - axes.values.sum() / real(channels()), 0.0));
    const Index strong = (axes.values.array() > above_noise(noise, channels(), rows)).count();
    return strong == factors ? matrix_ : Small::product(matrix_, axes.vectors.leftCols(std::max<Index>(strong, 1)));
  }

  /// Multiplies each channel by its gain.
  void scale(const Values& gains) {
    for (Index j = 0; j < matrix_.cols(); ++j) matrix_.col(j).array() *= gains * (dense() ? gains[j] : 1);
  }

  /// Adds columns · columnsᵀ.
  void add(const MatrixView<double>& columns) {
    if (dense()) {
      add_gram(Matrix<double>(columns.transpose()), matrix_);
    } else {
      add_to_factors(columns);
    }
  }

  void add(const Correlation& other) {
    if (dense()) {
      matrix_ += other.matrix_;
    } else {
      add_to_factors(other.matrix_);
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("matrix", matrix_);
    archive.expect(matrix_.cols() == (dense() ? channels() : factors), "a correlation matrix");
  }

 private:
  /// With M = [F, columns], F becomes M V, where V holds the leading eigenvectors of Mᵀ M. As F Fᵀ never exceeds M Mᵀ,
  /// no channel is left a negative variance of its own. Once F has full rank and outweighs the news, one round of
  /// subspace iteration is as good: V is an orthonormal basis of Mᵀ F.
  void add_to_factors(const MatrixView<double>& columns) {
    constexpr double least_strength = 1e-6;
    const Index added = columns.cols();
    Matrix<double> mix(factors + added, factors);
    mix << Small::inner(matrix_, matrix_), Small::inner(columns, matrix_);
    if (mix.diagonal().minCoeff() > least_strength && mix.diagonal().sum() > columns.squaredNorm()) {
      orthonormalize(mix);
    } else {
      Matrix<double> gram(factors + added, factors + added);
      gram.leftCols(factors) = mix;
      gram.rightCols(added) << mix.bottomRows(added).transpose(), Small::inner(columns, columns);
      mix = symmetric_eigen(gram).vectors.leftCols(factors);
    }
    matrix_ = Small::product(matrix_, mix.topRows(factors));
    Small::add_product(columns, mix.bottomRows(added), 1, matrix_);
  }

  Matrix<double> matrix_;
};

}  // namespace reprocs::detail
