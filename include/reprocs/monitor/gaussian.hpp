#pragma once

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/monitor/moments.hpp>

namespace reprocs::detail {

/// Predicts each channel of a group from the others. One precision matrix, Λ = (correlation + ridge·I)⁻¹, holds all
/// those ridge regressions at once. "Standard" values are in standard deviations from the mean.
class Gaussian {
 public:
  Gaussian() = default;
  Gaussian(Index channels, double ridge)
      : mean_(Values::Zero(channels)),
        spread_(mean_),
        inverse_spread_(mean_),
        diagonal_(Values::Ones(channels)),
        precision_(Matrix<double>::Identity(channels, channels)),
        ridge_(ridge) {}

  [[nodiscard]] Index channels() const { return mean_.size(); }
  [[nodiscard]] const Values& mean() const { return mean_; }
  /// 0 for a channel that has never varied.
  [[nodiscard]] const Values& spread() const { return spread_; }
  [[nodiscard]] const Values& inverse_spread() const { return inverse_spread_; }
  /// Of Λ: one over each regression's error variance.
  [[nodiscard]] const Values& diagonal() const { return diagonal_; }

  /// The variance of each channel that the others do not explain, in the input's units.
  [[nodiscard]] Values unexplained() const { return (diagonal_.inverse() - ridge_).max(0) * spread_.square(); }

  void standardize(const Values& values, double clip, Values& standard) const {
    standard = ((values - mean_) * inverse_spread_).max(-clip).min(clip);
  }

  void fit(const Moments& moments) {
    mean_ = moments.mean;
    spread_ = moments.covariance.diagonal().array().sqrt();
    inverse_spread_ = (spread_ > 0).select(spread_.inverse(), 0);
    precision_ = inverse_spread_.matrix().asDiagonal() * moments.covariance * inverse_spread_.matrix().asDiagonal();
    precision_.diagonal().setConstant(1 + ridge_);
    invert(precision_);
    diagonal_ = precision_.diagonal();
  }

  /// Moves the ridge the way that lowers the error on rows that fit() has not seen. Each channel votes with the slope
  /// of its relative absolute error, which follows from dΛ/dridge = -Λ².
  void tune(const Batch& batch) {
    const auto some = Eigen::seq(0, batch.rows() - 1, (batch.rows() + 15) / 16);
    const Eigen::ArrayXXd weights = batch.seen(Eigen::indexing::all, some) * batch.weights(some).asDiagonal();
    const Matrix<double> standard =
        ((batch.values(Eigen::indexing::all, some).array().colwise() - mean_).colwise() * inverse_spread_)
            .max(-6)
            .min(6);
    const Matrix<double> pulls = Small::product(precision_, standard);
    const Values shrinking = precision_.colwise().squaredNorm().transpose().array() / diagonal_;
    const Eigen::ArrayXXd slopes = pulls.array().colwise() * shrinking - Small::product(precision_, pulls).array();
    const Values errors = (pulls.array().abs() * weights).rowwise().sum();
    const Values votes = (errors > 0).select((pulls.array().sign() * slopes * weights).rowwise().sum() / errors, 0);
    const double turnout = votes.abs().sum();
    if (turnout > 0) ridge_ = std::clamp(ridge_ * std::exp(-votes.sum() / turnout), 1e-7, 10.0);
  }

  /// Replaces the `gaps` of a zero-mean standard vector, which must hold 0, with their conditional means.
  void complete(const IndexList& gaps, Values& standard) {
    if (gaps.empty() || count(gaps) == channels()) return;
    pulls_.resize(channels());
    for (Index j = 0; j < count(gaps); ++j) pulls_[j] = precision_.col(at(gaps, j)).dot(standard.matrix());
    solve_among(gaps, 0);
    for (Index j = 0; j < count(gaps); ++j) standard[at(gaps, j)] = -pulls_[j];
  }

  /// Gaps that predict one another overshoot if each removes its whole residual, and from row to row that diverges.
  /// This shares the residuals out among them, so that no combination is removed as much as twice. A lone gap's stays.
  void share_residuals(const IndexList& gaps, Values& residuals) {
    if (count(gaps) < 2 || count(gaps) == channels()) return;
    pulls_.resize(channels());
    for (Index j = 0; j < count(gaps); ++j) pulls_[j] = 2 * diagonal_[at(gaps, j)] * residuals[at(gaps, j)];
    solve_among(gaps, 1);
    for (Index j = 0; j < count(gaps); ++j) residuals[at(gaps, j)] = pulls_[j];
  }

  /// Each standard value less its prediction from the others.
  void residuals(const Values& standard, Values& result) const {
    result.resize(channels());
    Small::project_vector(precision_, standard.data(), result.data());
    result /= diagonal_;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("mean", mean_);
    archive("spread", spread_);
    archive("inverse_spread", inverse_spread_);
    archive("diagonal", diagonal_);
    archive("precision", precision_);
    archive("ridge", ridge_);
    archive.expect(spread_.size() == channels() && inverse_spread_.size() == channels() &&
                       diagonal_.size() == channels() && precision_.rows() == channels() &&
                       precision_.cols() == channels(),
                   "a precision matrix");
  }

 private:
  using InPlaceCholesky = Eigen::LLT<Eigen::Ref<Matrix<double>>>;

  /// Solves for the head of `pulls_` with the gaps' block of Λ, its diagonal raised by the share `damping`.
  void solve_among(const IndexList& gaps, double damping) {
    const Index size = count(gaps);
    if (system_.rows() < size) system_.resize(channels(), channels());
    Eigen::Ref<Matrix<double>> block = system_.topLeftCorner(size, size);
    for (Index j = 0; j < size; ++j) {
      for (Index i = j; i < size; ++i) block(i, j) = precision_(at(gaps, i), at(gaps, j));
    }
    block.diagonal() *= 1 + damping;
    const InPlaceCholesky factor(block);
    if (factor.info() == Eigen::Success) {
      factor.solveInPlace(pulls_.head(size));
    } else {
      pulls_.setZero();
    }
  }

  /// Column panels of the inverse's lower triangle need only the trailing part of the factor: a third of the work.
  static void invert(Matrix<double>& matrix) {
    const Index size = matrix.rows();
    Matrix<double> lower = matrix;
    Eigen::Ref<Matrix<double>> storage = lower;
    const InPlaceCholesky factor(storage);
    matrix.setIdentity();
    if (factor.info() != Eigen::Success) return;
    constexpr Index width = 32;
    for (Index first = 0; first < size; first += width) {
      const Index rest = size - first;
      auto panel = matrix.block(first, first, rest, std::min(width, rest));
      lower.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>().solveInPlace(panel);
      lower.bottomRightCorner(rest, rest).transpose().triangularView<Eigen::Upper>().solveInPlace(panel);
    }
    for (Index j = 1; j < size; ++j) matrix.col(j).head(j) = matrix.row(j).head(j).transpose();
  }

  Values mean_;
  Values spread_;
  Values inverse_spread_;
  Values diagonal_;
  Matrix<double> precision_;
  double ridge_ = 0;
  Matrix<double> system_;  // Scratch, from here on.
  Vector<double> pulls_;
};

}  // namespace reprocs::detail
