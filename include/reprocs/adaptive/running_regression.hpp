#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include <reprocs/adaptive/principal_axes.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/core/tracker_options.hpp>
#include <reprocs/core/window.hpp>
#include <reprocs/linalg/small_cholesky.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs::detail {

/// A window's coefficients over their standard deviations, with a row of ones for the mean.
template <class Scalar>
Matrix<double> regressors(const Model<Scalar>& model, const Window<Scalar>& window) {
  Matrix<double> rows(model.rank() + 1, window.size());
  rows.topRows(model.rank()) =
      model.variances.cwiseSqrt().cwiseInverse().asDiagonal() * window.coefficients().template cast<double>();
  for (Index t = 0; t < window.size(); ++t) rows(model.rank(), t) = window.record(t).inliers > 0 ? 1 : 0;
  return rows;
}

/// Learning at rest: recursive least squares of the residuals on the coefficients, a block of frames at a time.
///
/// The memory grows while corrections are noise, and shrinks while each is confirmed by the next block, which is how a
/// drifting subspace shows.
template <class Scalar>
class RunningRegression {
 public:
  /// Forgets the block in hand. The model stands for `weight` frames.
  void restart(double weight) {
    *this = {};
    weight_ = weight;
  }

  [[nodiscard]] double weight() const { return weight_; }

  /// `inputs` is regressors(model, window). Returns whether a block is complete.
  bool accumulate(const Model<Scalar>& model, const Window<Scalar>& window, const Matrix<double>& inputs,
                  const Vector<std::uint16_t>& inliers, int threads) {
    const Index size = inputs.rows();
    if (cross_.rows() != model.channels() || cross_.cols() != size) clear_block(model.channels(), size);
    Matrix<double> weighted = inputs.transpose();
    for (Index t = 0; t < window.size(); ++t) {  // No single frame, however wild, may count for much.
      const double noise = window.record(t).noise;
      const double weight =
          std::min(1.0, 9 * real(size) / std::max(inputs.col(t).squaredNorm(), 1.0)) / std::max(1.0, square(noise / 3));
      weighted.row(t) *= weight;
      const auto share = static_cast<Scalar>(1 / std::max(1.0, square(noise / 3)));
      energies_ += share * window.residuals().col(t).cwiseAbs2();
    }
    Products<Scalar>::add_product(window.residuals(), narrowed<Scalar>(weighted), 1, cross_, threads);
    Small::add_product(inputs, weighted, 1, gram_);
    counts_ += inliers.template cast<Scalar>();
    frames_ += window.size();
    return real(frames_) >= std::max({50.0, 2 * real(size), std::min(weight_ / 3, 200.0)});
  }

  /// Corrects the model by the block, except on the channels in `held`.
  /// Returns the matrix that takes the old regressors to the new.
  Matrix<double> apply(Model<Scalar>& model, const IndexList& held, const std::optional<Index>& memory, int threads) {
    using Tall = Products<Scalar>;
    const Index rank = model.rank();
    for (const Index i : held) {
      cross_.row(i).setZero();
      counts_[i] = energies_[i] = 0;
    }
    weight_ = memory ? std::min(weight_, real(*memory)) : std::min(weight_ / excess_memory(threads), longest_memory);
    weight_ = std::max(weight_, 2 * real(rank + 1));
    const Matrix<double> gram = gram_ + weight_ * Matrix<double>::Identity(rank + 1, rank + 1);
    correction_ = Tall::product(cross_, narrowed<Scalar>(small_inverse(gram)), threads);

    const double total = gram(rank, rank);
    const Vector<double> center = gram.col(rank).head(rank) / total;
    const Matrix<double> covariance = gram.topLeftCorner(rank, rank) / total - Small::outer(center, center);
    Matrix<Scalar> loadings =
        model.basis * model.variances.cwiseSqrt().template cast<Scalar>().asDiagonal() + correction_.leftCols(rank);
    model.mean +=
        model.scale.cwiseProduct(correction_.col(rank) + Tall::product(loadings, center.template cast<Scalar>()));

    const Vector<Scalar> rescale = update_scale(model);
    const Matrix<double> turn = set_principal_axes<Scalar>(model, rescale.asDiagonal() * loadings, covariance, threads);
    Matrix<double> map = Matrix<double>::Identity(rank + 1, rank + 1);
    map.topLeftCorner(rank, rank) = model.variances.cwiseSqrt().cwiseInverse().asDiagonal() * turn;
    map.col(rank).head(rank) = -Small::product(map.topLeftCorner(rank, rank), center);
    // The map is nearly orthogonal, so its transpose serves as its inverse.
    correction_.leftCols(rank) =
        Tall::outer(correction_.leftCols(rank), narrowed<Scalar>(map.topLeftCorner(rank, rank)), threads);

    weight_ = total;
    model.residual_peak = noise_edge(1, model.channels(), std::lround(weight_));
    clear_block(model.channels(), rank + 1);
    return map;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("weight", weight_);
    archive("frames", frames_);
    archive("cross", cross_);
    archive("gram", gram_);
    archive("energies", energies_);
    archive("counts", counts_);
    archive("correction", correction_);
    archive.expect(gram_.rows() == cross_.cols() && gram_.cols() == cross_.cols() &&
                       energies_.size() == cross_.rows() && counts_.size() == cross_.rows() && frames_ >= 0 &&
                       frames_ <= 2 * max_held_frames,
                   "the running regression");
  }

 private:
  static constexpr double longest_memory = 20'000;
  static constexpr Scalar noise_memory = 1000;

  void clear_block(Index channels, Index size) {
    cross_.setZero(channels, size);
    gram_.setZero(size, size);
    energies_.setZero(channels);
    counts_.setZero(channels);
    frames_ = 0;
  }

  /// By what factor the last correction should have been larger, judged on the frames that came after it.
  [[nodiscard]] double excess_memory(int threads) const {
    if (correction_.rows() != cross_.rows() || correction_.cols() != cross_.cols()) return 1;
    const double curvature =
        widened(Products<Scalar>::inner(correction_, correction_, threads)).cwiseProduct(gram_).sum();
    if (!(curvature > 0)) return 1;
    const auto agreement = static_cast<double>(correction_.cwiseProduct(cross_).sum());
    const auto variance = static_cast<double>(energies_.sum() / std::max(counts_.sum(), Scalar{1}));
    return std::clamp(1 + (agreement - 2 * std::sqrt(variance * curvature)) / curvature, 1.0, 4.0);
  }

  /// Moves each channel's noise toward what the block showed. Returns the old scale over the new.
  Vector<Scalar> update_scale(Model<Scalar>& model) const {
    const Vector<Scalar> unfitted = unfitted_shares(model.basis);
    const Scalar memory = std::min(static_cast<Scalar>(weight_), noise_memory);
    const Vector<Scalar> seen = energies_.cwiseQuotient(unfitted);
    const Vector<Scalar> noise = model.scale.array() * ((memory + seen.array()) / (memory + counts_.array())).sqrt();
    const Vector<Scalar> spread = model.scale.cwiseProduct(modelled_spreads(model));
    const Vector<Scalar> scale = noise.cwiseMax(noise_floors<Scalar>(noise, spread, model.mean));
    Vector<Scalar> rescale = model.scale.cwiseQuotient(scale);
    model.scale = scale;
    return rescale;
  }

  double weight_ = 0;  // The frames that the model stands for.
  Index frames_ = 0;
  Matrix<Scalar> cross_;  // Σ residual regressorsᵀ.
  Matrix<double> gram_;   // Σ regressors regressorsᵀ.
  Vector<Scalar> energies_;
  Vector<Scalar> counts_;
  Matrix<Scalar> correction_;  // The last one.
};

}  // namespace reprocs::detail
