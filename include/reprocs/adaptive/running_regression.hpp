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
  const Vector<double> inverse_sigmas = model.variances.cwiseSqrt().cwiseInverse();
  rows.topRows(model.rank()) = inverse_sigmas.asDiagonal() * window.coefficients().template cast<double>();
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

  /// The model has changed by other means since the last correction.
  void forget_correction() { correction_.resize(0, 0); }

  /// The regressors of the block's frames.
  [[nodiscard]] const Matrix<double>& inputs() const { return inputs_; }

  [[nodiscard]] bool complete() const {
    return real(frames_) >= std::max({shortest_block, 3 * real(gram_.rows()), std::min(weight_ / 3, longest_block)});
  }

  /// Whether the block holds more than rounding error.
  [[nodiscard]] bool informative() const { return counts_.sum() > 0; }

  /// `inputs` is regressors(model, window), and `readings` counts each channel's. An `exact` window adds no residuals.
  void accumulate(const Model<Scalar>& model, const Window<Scalar>& window, const Matrix<double>& inputs,
                  const Vector<std::uint16_t>& readings, bool exact) {
    const Index size = inputs.rows();
    if (cross_.rows() != model.channels() || cross_.cols() != size) clear_block(model.channels(), size);
    inputs_.conservativeResize(size, inputs_.cols() + window.size());
    inputs_.rightCols(window.size()) = inputs;
    frames_ += window.size();
    if (exact) return;
    Matrix<double> weighted = inputs.transpose();
    for (Index t = 0; t < window.size(); ++t) {  // No single frame, however wild, may count for much.
      const double noise = window.record(t).noise;
      const double weight =
          std::min(1.0, 9 * real(size) / std::max(inputs.col(t).squaredNorm(), 1.0)) / std::max(1.0, square(noise / 3));
      weighted.row(t) *= weight;
      const auto share = static_cast<Scalar>(1 / std::max(1.0, square(noise / 3)));
      energies_ += share * window.residuals().col(t).cwiseAbs2();
    }
    Products<Scalar>::add_product(window.residuals(), narrowed<Scalar>(weighted), 1, cross_, model.threads);
    Small::add_product(inputs, weighted, 1, gram_);
    counts_ += readings.template cast<Scalar>();
    const MatrixView<Scalar> residuals = window.residuals();
    for (Index t = 1; t < window.size(); t += pair_stride) {
      const auto now = residuals.col(t);
      const auto before = residuals.col(t - 1);
      const double lengths = static_cast<double>(now.norm()) * static_cast<double>(before.norm());
      cosines_ += lengths > 0 ? static_cast<double>(now.dot(before)) / lengths : 0;
      pairs_ += lengths > 0 ? 1 : 0;
    }
  }

  /// The channels that are far noisier in the block than the model says.
  [[nodiscard]] IndexList noisier() const {
    IndexList channels;
    select(
        energies_.size(), [this](Index i) { return energies_[i] > surprising * counts_[i]; }, channels);
    return channels;
  }

  /// The channels whose residuals the regressors mostly explain, or that alone are noisy among exact ones.
  [[nodiscard]] IndexList misfitted(const Model<Scalar>& model) const {
    const Index size = gram_.rows();
    const Vector<Scalar> explained = informative() ? explained_energies(model.threads) : energies_;
    const double by_chance = std::min(real(size) / real(frames_), 1.0);
    const Vector<Scalar> spreads = modelled_spreads(model);
    const Scalar typical = median(spreads);
    const Scalar odd_one_out = typical / exact_spread;
    const double share = typical > rough_spread ? mostly_left : roughly_left;
    const auto left = static_cast<Scalar>(share * (1 - by_chance) / square(wander(model.noise_correlation)));
    IndexList channels;
    select(
        model.channels(),
        [&](Index i) {
          return spreads[i] < odd_one_out || (energies_[i] > (spreads[i] > exact_spread ? counts_[i] / 2 : 0) &&
                                              energies_[i] - explained[i] < left * energies_[i]);
        },
        channels);
    return channels;
  }

  void clear_block(Index channels, Index size) {
    cross_.setZero(channels, size);
    gram_.setZero(size, size);
    energies_.setZero(channels);
    counts_.setZero(channels);
    inputs_.resize(size, 0);
    frames_ = 0;
    cosines_ = pairs_ = 0;
  }

  /// Corrects the model by the block, except on the channels in `held`.
  /// Returns the matrix that takes the old regressors to the new.
  Matrix<double> apply(Model<Scalar>& model, const IndexList& held, const std::optional<Index>& memory) {
    const int threads = model.threads;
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
    Matrix<Scalar> loadings = scaled_basis(model) + correction_.leftCols(rank);
    model.mean +=
        model.scale.cwiseProduct(correction_.col(rank) + Tall::product(loadings, center.template cast<Scalar>()));

    const Vector<Scalar> rescale = update_scale(model);
    Matrix<double> map = set_principal_axes<Scalar>(model, rescale.asDiagonal() * loadings, covariance);
    map.col(rank).head(rank) = -Small::product(map.topLeftCorner(rank, rank), center);
    // The map is nearly orthogonal, so its transpose serves as its inverse.
    correction_.leftCols(rank) =
        Tall::outer(correction_.leftCols(rank), narrowed<Scalar>(map.topLeftCorner(rank, rank)), threads);

    weight_ = total;
    model.residual_peak = noise_edge(1, model.channels(), std::lround(weight_));
    const double share = real(frames_) / std::min<double>(weight_, noise_memory);
    if (pairs_ > 0) model.noise_correlation += std::min(share, 1.0) * (cosines_ / pairs_ - model.noise_correlation);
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
    archive("inputs", inputs_);
    archive("cosines", cosines_);
    archive("pairs", pairs_);
    archive.expect(gram_.rows() == cross_.cols() && gram_.cols() == cross_.cols() &&
                       energies_.size() == cross_.rows() && counts_.size() == cross_.rows() && frames_ >= 0 &&
                       (inputs_.cols() == 0 || inputs_.rows() == gram_.rows()) && frames_ <= 2 * max_held_frames,
                   "the running regression");
  }

 private:
  static constexpr double shortest_block = 50;
  static constexpr double longest_block = 200;
  static constexpr Index pair_stride = 6;       // A few pairs of frames are enough for the noise's correlation.
  static constexpr double mostly_left = 0.4;    // Of a channel's energy, below which the regressors explain most of it.
  static constexpr double roughly_left = 0.03;  // The same in a rough model, where that happens all the time.
  static constexpr Scalar rough_spread = 10;    // In noise units.
  static constexpr Scalar exact_spread = 1e4F;  // In noise units. Such a channel's small residuals are rounding error.
  static constexpr Scalar surprising = 25;      // A mean square, in noise units.
  static constexpr double longest_memory = 20'000;
  static constexpr Scalar noise_memory = 1000;

  [[nodiscard]] Vector<Scalar> explained_energies(int threads) const {
    const Matrix<double> inverse = small_inverse(gram_ + Matrix<double>::Identity(gram_.rows(), gram_.rows()));
    return Products<Scalar>::product(cross_, narrowed<Scalar>(inverse), threads).cwiseProduct(cross_).rowwise().sum();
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
  Matrix<double> inputs_;
  double cosines_ = 0;  // Summed over pairs of successive residuals.
  double pairs_ = 0;
  Matrix<Scalar> correction_;  // The last one.
};

}  // namespace reprocs::detail
