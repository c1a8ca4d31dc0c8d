#pragma once

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>

namespace reprocs::detail {

/// One number per channel.
using Values = Eigen::ArrayXd;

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

  /// Multiplies each channel by its gain.
  void scale(const Values& gains) {
    for (Index j = 0; j < matrix_.cols(); ++j) matrix_.col(j).array() *= gains * (dense() ? gains[j] : 1);
  }

  /// Adds columns · columnsᵀ.
  void add(const MatrixView<double>& columns) {
    if (dense()) {
      Small::add_product(columns, Matrix<double>(columns.transpose()), 1, matrix_);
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
  /// Subspace iteration on M = [F, columns]: F becomes M V, where V is an orthonormal basis of Mᵀ F. As F Fᵀ never
  /// exceeds M Mᵀ, no channel is left a negative variance of its own. One round is enough while F outweighs the news.
  void add_to_factors(const MatrixView<double>& columns) {
    constexpr int rounds_from_afar = 4;
    const bool settled = matrix_.squaredNorm() > columns.squaredNorm();
    const Matrix<double> before = matrix_;
    Matrix<double> mix(factors + columns.cols(), factors);
    for (int round = 0; round < (settled ? 1 : rounds_from_afar); ++round) {
      mix.topRows(factors) = Small::inner(before, matrix_);
      mix.bottomRows(columns.cols()) = Small::inner(columns, matrix_);
      orthonormalize(mix);
      matrix_.setZero();
      Small::add_product(before, mix.topRows(factors), 1, matrix_);
      Small::add_product(columns, mix.bottomRows(columns.cols()), 1, matrix_);
    }
  }

  Matrix<double> matrix_;
};

}  // namespace reprocs::detail
