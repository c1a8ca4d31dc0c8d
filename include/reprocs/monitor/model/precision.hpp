#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <Eigen/Cholesky>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/symmetric_product.hpp>
#include <reprocs/monitor/model/covariance.hpp>

namespace reprocs::detail {

/// Predicts each channel from the others. One matrix, Λ = (correlation + ridge·I)⁻¹, holds all those ridge regressions.
/// "Standard" values are in standard deviations from the mean.
/// For a wide table the correlation is F Fᵀ + D, and by Woodbury's identity Λ = D⁻¹ - G Gᵀ, with G as narrow as F.
class Precision {
 public:
  /// Directions weaker than this are too poorly measured, and too easily disturbed, to count in full.
  static constexpr double usual_ridge = 0.01;

  Precision() = default;
  /// Before anything is learned.
  explicit Precision(Index channels) : Precision(Covariance(channels, 1), 0) {}
  Precision(const Covariance& covariance, double ridge)
      : mean_(covariance.mean()),
        spread_(covariance.spread()),
        inverse_spread_(inverse_or_zero(spread_)),
        ridge_(ridge) {
    if (covariance.correlation().dense()) {
      invert_dense(covariance.correlation().matrix());
    } else {
      invert_factors(covariance.correlation().strong_factors(std::lround(covariance.counts().maxCoeff())));
    }
    variances_ = diagonal_.inverse();
  }

  [[nodiscard]] Index channels() const { return mean_.size(); }
  [[nodiscard]] const Values& mean() const { return mean_; }
  /// 0 for a channel that has never varied.
  [[nodiscard]] const Values& spread() const { return spread_; }
  [[nodiscard]] const Values& inverse_spread() const { return inverse_spread_; }
  [[nodiscard]] double ridge() const { return ridge_; }
  /// Of Λ: one over each regression's error variance, ridge included.
  [[nodiscard]] const Values& diagonal() const { return diagonal_; }

  /// A channel's variance in the input's units, from one in standard units that includes the ridge.
  [[nodiscard]] double without_ridge(Index channel, double variance) const {
    return std::max(variance - ridge_, 0.0) * square(spread_[channel]);
  }

  /// Of Λ², which is how fast Λ falls as the ridge rises.
  [[nodiscard]] Values diagonal_of_square() const {
    if (dense()) return matrix_.leftCols(channels()).colwise().squaredNorm();
    const Matrix<double> mixed = Small::product(matrix_, Small::inner(matrix_, matrix_));
    return inverse_own_ * (2 * diagonal_ - inverse_own_) + mixed.cwiseProduct(matrix_).rowwise().sum().array();
  }

  void standardize(const Values& values, Values& standard) const { standard = (values - mean_) * inverse_spread_; }

  /// result = Λ standard.
  void multiply(const Values& standard, Values& result) const {
    result.resize(channels());
    if (dense()) {
      Row input(matrix_.rows());
      Row product(matrix_.rows());
      input.tail<lane_size>().setZero();
      input.head(channels()) = standard;
      symmetric_product(matrix_, input.data(), product.data());
      result = product.head(channels());
      return;
    }
    Loads loads(matrix_.cols());
    Small::project_vector(matrix_, standard.data(), loads.data());
    Small::expand_vector(matrix_, loads.data(), result.data());
    result = standard * inverse_own_ - result;
  }

  /// Each standard value less its prediction from the others.
  void residuals(const Values& standard, Values& result) const {
    multiply(standard, result);
    result *= variances_;
  }

  /// Replaces the `gaps` of a standard vector with their means given the rest. `variances` gets one per gap.
  void complete(const IndexList& gaps, Values& standard, Values* variances = nullptr) const {
    for (const Index gap : gaps) standard[gap] = 0;
    if (variances != nullptr) variances->setConstant(count(gaps), 1 + ridge_);
    if (gaps.empty() || count(gaps) == channels()) return;
    const Vector<double> means =
        dense() ? dense_means(gaps, standard, variances) : factor_means(gaps, standard, variances);
    for (Index j = 0; j < count(gaps); ++j) standard[at(gaps, j)] = means[j];
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("mean", mean_);
    archive("spread", spread_);
    archive("diagonal", diagonal_);
    archive("inverse_own", inverse_own_);
    archive("matrix", matrix_);
    archive("ridge", ridge_);
    const Index size = channels();
    archive.expect(spread_.size() == size && diagonal_.size() == size &&
                       matrix_.rows() == (dense() ? padded(size) : size) &&
                       (dense() ? matrix_.cols() == matrix_.rows() : matrix_.cols() <= Correlation::factors) &&
                       inverse_own_.size() == (dense() ? 0 : size),
                   "a precision matrix");
    if constexpr (Archive::loading) inverse_spread_ = inverse_or_zero(spread_);
    if constexpr (Archive::loading) variances_ = diagonal_.inverse();
  }

 private:
  using Block = Eigen::Ref<Matrix<double>>;

  [[nodiscard]] bool dense() const { return channels() <= Correlation::widest_dense; }

  using Row = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::ColMajor, Correlation::widest_dense>;
  using Loads = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::ColMajor, Correlation::factors>;

  /// Overwrites the lower triangle with L, where L Lᵀ is the matrix. Should rounding have left it indefinite, L is
  /// the root of its diagonal.
  static void factorize(Matrix<double>& matrix) {
    const Values diagonal = matrix.diagonal();
    Block storage = matrix;
    if (Eigen::LLT<Block>(storage).info() == Eigen::Success) return;
    matrix.setZero();
    matrix.diagonal() = diagonal.abs().sqrt();
  }

  /// L⁻¹. It is lower triangular too, so each panel of its columns needs only the trailing part of L.
  static Matrix<double> inverse_of_lower(const Matrix<double>& lower) {
    constexpr Index width = 32;
    const Index size = lower.rows();
    Matrix<double> inverse = Matrix<double>::Identity(size, size);
    for (Index first = 0; first < size; first += width) {
      const Index rest = size - first;
      lower.bottomRightCorner(rest, rest)
          .triangularView<Eigen::Lower>()
          .solveInPlace(inverse.block(first, first, rest, std::min(width, rest)));
    }
    return inverse;
  }

  /// R with RᵀR = matrix⁻¹.
  static Matrix<double> inverse_root(Matrix<double> matrix) {
    factorize(matrix);
    return inverse_of_lower(matrix);
  }

  void invert_dense(Matrix<double> correlation) {
    correlation.diagonal().setConstant(1 + ridge_);
    const Matrix<double> root = inverse_root(std::move(correlation));
    matrix_.setZero(channels(), channels());
    add_gram(root, matrix_, true);
    diagonal_ = matrix_.diagonal();
    matrix_.conservativeResizeLike(Matrix<double>::Zero(padded(channels()), padded(channels())));
  }

  void invert_factors(const Matrix<double>& factors) {
    constexpr double least_variance = 1e-10;  // Any less, and the difference in Λ is lost to rounding.
    Values own = Values::Ones(channels());
    for (Index j = 0; j < factors.cols(); ++j) own -= factors.col(j).array().square();
    inverse_own_ = (own.max(least_variance) + ridge_).inverse();
    const Matrix<double> weighted = inverse_own_.matrix().asDiagonal() * factors;
    Matrix<double> core = Small::inner(weighted, factors);
    core.diagonal().array() += 1;
    matrix_ = Small::outer(weighted, inverse_root(std::move(core)));
    diagonal_ = inverse_own_;
    for (Index j = 0; j < factors.cols(); ++j) diagonal_ -= matrix_.col(j).array().square();
    diagonal_ = diagonal_.max(1 / (1 + ridge_));
  }

  /// The gaps' covariance given the rest is the inverse of their block of Λ.
  Vector<double> dense_means(const IndexList& gaps, const Values& standard, Values* variances) const {
    Vector<double> means(count(gaps));
    Matrix<double> block(count(gaps), count(gaps));
    for (Index j = 0; j < count(gaps); ++j) {
      means[j] = -matrix_.col(at(gaps, j)).head(channels()).dot(standard.matrix());
      for (Index i = 0; i < count(gaps); ++i) block(i, j) = matrix_(at(gaps, i), at(gaps, j));
    }
    factorize(block);
    for (Index j = 0; j < count(gaps); ++j) {
      means[j] /= block(j, j);
      means.tail(count(gaps) - j - 1) -= means[j] * block.col(j).tail(count(gaps) - j - 1);
    }
    for (Index j = count(gaps) - 1; j >= 0; --j) {
      means[j] = (means[j] - block.col(j).tail(count(gaps) - j - 1).dot(means.tail(count(gaps) - j - 1))) / block(j, j);
    }
    if (variances != nullptr) *variances = inverse_of_lower(block).colwise().squaredNorm().transpose();
    return means;
  }

  /// With G and D cut to the gaps, that inverse is D + D G (I - Gᵀ D G)⁻¹ Gᵀ D.
  Vector<double> factor_means(const IndexList& gaps, const Values& standard, Values* variances) const {
    const Values own = inverse_own_(gaps).inverse();
    const Matrix<double> rows = matrix_(gaps, Eigen::indexing::all);
    const Matrix<double> weighted = own.matrix().asDiagonal() * rows;
    Matrix<double> core = -Small::inner(weighted, rows);
    core.diagonal().array() += 1;
    const Matrix<double> root = inverse_root(std::move(core));
    if (variances != nullptr) *variances = own + Small::outer(weighted, root).rowwise().squaredNorm().array();
    Loads loads(matrix_.cols());
    Loads whitened(matrix_.cols());
    Vector<double> means(count(gaps));
    Small::project_vector(matrix_, standard.data(), loads.data());
    Small::expand_vector(root, loads.data(), whitened.data());
    Small::project_vector(root, whitened.data(), loads.data());
    Small::expand_vector(weighted, loads.data(), means.data());
    return means;
  }

  Values mean_;
  Values spread_;
  Values inverse_spread_;
  Values diagonal_;
  Values variances_;       // One over the diagonal.
  Values inverse_own_;     // D⁻¹, for a wide table.
  Matrix<double> matrix_;  // Λ, padded with zeros to whole lanes; or G.
  double ridge_ = 0;
};

}  // namespace reprocs::detail
