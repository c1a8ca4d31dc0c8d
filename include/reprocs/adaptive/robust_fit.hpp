#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include <reprocs/adaptive/channel_table.hpp>
#include <reprocs/adaptive/coarse_channels.hpp>
#include <reprocs/adaptive/principal_axes.hpp>
#include <reprocs/core/finite.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs::detail {

inline constexpr Index highest_fitted_rank = 1000;

/// The inliers that a channel needs before it can be fitted at this rank.
inline Index entries_to_fit(Index rank) { return rank == 0 ? 1 : rank + 9; }

/// Fits a mean, a basis, its rank and each channel's noise to recent frames, with outliers treated as missing.
///
/// It alternates least squares: each channel from its own inliers, then each frame, then the flags. Unlike an SVD of
/// frames whose outliers were filled from the old model, this carries none of that model's error.
template <class Scalar>
class RobustFit {
 public:
  /// Starts from rank 0: the medians and their deviations.
  RobustFit(const History<Scalar>& history, Index frames, Index max_rank, int threads)
      : history_(&history),
        table_(history, frames, all_channels(history.channels())),
        max_rank_(std::min(max_rank, identifiable_rank(history.channels()))),
        threads_(threads),
        offsets_(Vector<Scalar>::Zero(channels())),
        noise_(Vector<Scalar>::Ones(channels())),
        voice_(Vector<Scalar>::Ones(channels())),
        loadings_(channels(), 0),
        factors_(frames, 0),
        frame_weights_(Vector<Scalar>::Ones(frames)),
        frame_excluded_(static_cast<std::size_t>(frames)) {}

  /// Starts from `model` instead. Returns the frames' coefficients in it, one frame per row.
  /// The channels in `silent` have no say in them. The others count by their noise if the model `still_holds`, else
  /// alike.
  Matrix<double> start_from(const Model<Scalar>& model, const IndexList& silent, bool still_holds) {
    loadings_ = model.basis;
    for (Index i = 0; i < channels(); ++i) {
      const auto& channel = table_.channel(i);
      rows_of(loadings_, i, 1) *= std::min(model.scale[i] / channel.unit, largest_safe<Scalar>);
      offsets_[i] =
          std::clamp((model.mean[i] - channel.center) / channel.unit, -largest_safe<Scalar>, largest_safe<Scalar>);
    }
    // A channel that no longer varies as the model says must not outweigh the rest.
    const Vector<Scalar> sigmas = model.variances.cwiseSqrt().template cast<Scalar>();
    for (Index j = 0; j < rank(); ++j) noise_ = noise_.cwiseMax((loadings_.col(j) * sigmas[j]).cwiseAbs());
    noise_ = noise_.cwiseMax(offsets_.cwiseAbs()).cwiseMin(largest_safe<Scalar>);
    for (Index i = 0; still_holds && i < channels(); ++i) {
      noise_[i] = std::clamp(model.scale[i] / table_.channel(i).unit, 1 / largest_safe<Scalar>, largest_safe<Scalar>);
    }
    for (const Index i : silent) voice_[i] = 0;
    for (const Index i : model.unlearned) voice_[i] = 0;
    const Matrix<double> factor = fit_frames();
    voice_.setOnes();
    return Small::outer(widened(factors_), upper_inverse(factor));
  }

  [[nodiscard]] ChannelTable<Scalar>& table() { return table_; }

  /// A channel that the frames cannot tell about follows what `model` predicts for it, and has no say in the fit.
  void carry_over(Index i, const Model<Scalar>& model, const Matrix<double>& coefficients) {
    const Vector<double> predicted = Small::outer(coefficients, rows_of(model.basis, i, 1).template cast<double>());
    const double spread = std::max(predicted.norm() / std::sqrt(real(predicted.size())), 1.0);
    table_.replace(i, model.mean[i], model.scale[i] * static_cast<Scalar>(spread),
                   (predicted / spread).template cast<Scalar>());
    voice_[i] = 0;
    carried_.emplace_back(i, static_cast<Scalar>(std::max(1 / spread, stale_error)));
  }

  Model<Scalar> run() {
    for (Index i = 0; i < channels(); ++i) {
      if (table_.inliers(i) < 1) voice_[i] = 0;
    }
    bool fresh = rank() > 0;  // The last sweep's noise says nothing about this one's progress.
    double level = 0;
    int crawling = 0;
    for (int sweep = 0; sweep < max_sweeps; ++sweep) {
      fit_channels();
      fit_frames();
      const double before = std::exchange(level, judge());
      const double gain = std::exchange(fresh, false) ? 10 : sweep > 0 ? before / level : 1;
      const bool rough = level > 0.1;
      crawling = gain > 1.05 && gain < 1.7 && !rough ? crawling + 1 : 0;
      // The residuals of a fit that is still converging are its own error. Weighed by that, the best fitted channels
      // would leave the rest behind.
      if (!exact_ && !rough && gain > 1.1) noise_ = noise_.cwiseMax(static_cast<Scalar>(2 * level));
      if (!exact_ && gain > 1.7) continue;
      fresh = prune() || (crawling == 3 && retract());
      if (fresh) continue;
      if (exact_) return model();
      // The residuals of a converging fit also look like new directions, so it must stall first.
      const bool stalled = gain < 1.1 || rough;
      // Directions found in rounding error would follow the pattern of the holes, and wreck the fit.
      if (stalled && sweep + 4 < max_sweeps && (nearly_exact_ || !grow()) && gain < 1.05 && sweep >= 2) return model();
    }
    prune();
    return model();
  }

  /// Whether every channel was fitted to rounding error.
  [[nodiscard]] bool exact() const { return exact_; }

 private:
  using Tall = Products<Scalar>;

  static constexpr int max_sweeps = 60;
  static constexpr double stale_error = 0.25;  // What a carried channel is assumed to be off by, of its spread.

  [[nodiscard]] Index channels() const { return table_.size(); }
  [[nodiscard]] Index rank() const { return loadings_.cols(); }
  [[nodiscard]] Index used_frames() const { return (frame_weights_.array() > 0).count(); }
  [[nodiscard]] double excluded_share() const {
    Index inliers = 0;
    for (Index i = 0; i < channels(); ++i) inliers += table_.inliers(i);
    return 1 - real(std::max<Index>(inliers, 1)) / real(channels() * table_.frames());
  }
  [[nodiscard]] Vector<Scalar> weights() const { return voice_.cwiseQuotient(noise_); }

  void fit_channels() {
    Matrix<Scalar> factors(table_.frames(), rank() + 1);
    factors.col(0).setOnes();
    factors.rightCols(rank()) = factors_;
    factors = frame_weights_.cwiseSign().asDiagonal() * factors;
    orthonormalize(factors);
    const Matrix<Scalar> loadings = table_.regress(factors);
    offsets_ = loadings.row(0).transpose() * factors.col(0).maxCoeff();
    loadings_ = loadings.bottomRows(rank()).transpose();
  }

  /// Also makes the loadings orthonormal in noise units. Returns the factor R that this took out of them.
  Matrix<double> fit_frames() {
    const Vector<Scalar> weights = this->weights();
    Matrix<Scalar> basis = weights.asDiagonal() * loadings_;
    Matrix<double> factor = orthonormalize(basis, threads_);
    unfitted_ = unfitted_shares(basis);
    for (IndexList& list : frame_excluded_) list.clear();
    for (Index i = 0; i < channels(); ++i) {
      for (const Index t : table_.channel(i).excluded) at(frame_excluded_, t).push_back(i);
    }
    table_.mask(offsets_);
    Matrix<Scalar> sums = Tall::product(table_.work(), Matrix<Scalar>(weights.asDiagonal() * basis)).transpose();
    ChannelTable<Scalar>::solve_each(basis, sums,
                                     [this](Index t) -> const IndexList& { return at(frame_excluded_, t); });
    factors_ = sums.transpose();

    const Matrix<Scalar> inverse = narrowed<Scalar>(upper_inverse(factor));
    for (Index i = 0; i < channels(); ++i) {
      if (voice_[i] == 0 && rank() > 0)
        basis.row(i) = Tall::product(Matrix<Scalar>(loadings_.row(i)), inverse) / noise_[i];
    }
    loadings_ = noise_.asDiagonal() * basis;
    return factor;
  }

  /// Sets the flags and the noise. Returns the geometric mean of the noise.
  double judge() {
    table_.subtract_fit(offsets_, factors_, loadings_.transpose());
    weigh_frames();
    Vector<Scalar> units(channels());
    Vector<Scalar> centers(channels());
    Vector<Scalar> spreads(channels());
    for (Index i = 0; i < channels(); ++i) {
      const auto& channel = table_.channel(i);
      units[i] = channel.unit;
      centers[i] = channel.center;
      spreads[i] = channel.constant ? 0 : channel.unit;
    }
    const Vector<Scalar> rounding =
        noise_floors<Scalar>(Vector<Scalar>::Zero(channels()), spreads, centers).cwiseQuotient(units);
    for (Index i = 0; i < channels(); ++i) {
      noise_[i] = table_.judge(i, frame_weights_, rank() + 1, rounding[i]) / std::sqrt(unfitted_[i]);
    }
    const Vector<Scalar> roundings = noise_.cwiseProduct(voice_).cwiseQuotient(rounding);
    exact_ = roundings.maxCoeff() <= 1;
    nearly_exact_ = roundings.mean() < 100;
    noise_ = noise_.cwiseMax(noise_floors<Scalar>(noise_.cwiseProduct(units), spreads, centers).cwiseQuotient(units));
    double level = 0;
    for (Index i = 0; i < channels(); ++i) level += static_cast<double>(voice_[i] * std::log(noise_[i]));
    return std::exp(level / std::max(static_cast<double>(voice_.sum()), 1.0));
  }

  /// A frame that fits worse than most is judged by its own scale. One that fits far worse belongs to another
  /// subspace, such as the one before the change, and is left out.
  void weigh_frames() {
    constexpr Index sample = 256;
    const Index stride = (channels() + sample - 1) / sample;
    Matrix<Scalar> sampled((channels() + stride - 1) / stride, table_.frames());
    if (sampled.rows() < rank() + 12 && stride == 1) return;
    const Vector<Scalar> weights = this->weights();
    for (Index k = 0; k < sampled.rows(); ++k) {
      const Index i = k * stride;
      sampled.row(k) = table_.work().col(i).transpose() * (table_.channel(i).constant ? 0 : weights[i]);
    }
    Vector<Scalar> scales(table_.frames());
    for (Index t = 0; t < scales.size(); ++t) {
      scales[t] = static_cast<Scalar>(robust_scale<Scalar>(sampled.col(t), (sampled.col(t).array() == 0).count()));
    }
    const Scalar typical = std::max(median(scales), exact_ ? Scalar{1} : 0);
    for (Index t = 0; t < scales.size(); ++t) {
      const bool undetermined = count(at(frame_excluded_, t)) + rank() >= channels();
      const Scalar most = t < 12 ? 4 : 12;  // The first few are the likeliest to be from before the change.
      frame_weights_[t] = undetermined || scales[t] > most * typical ? 0
                          : scales[t] > typical                      ? typical / scales[t]
                                                                     : 1;
    }
    if (used_frames() < table_.frames() / 3) frame_weights_.setOnes();
  }

  /// The variance, in noise units, that noise alone reaches in some direction.
  [[nodiscard]] double edge() const {
    const double frames = real(used_frames());
    return square(std::sqrt(real(std::max<Index>(channels() - rank(), 1))) +
                  std::sqrt(std::max(frames - real(rank()), 1.0))) /
           frames;
  }

  /// Turns the fit to its principal axes, and drops those that are noise, one channel or one frame.
  bool prune() {
    const Vector<Scalar> used = frame_weights_.cwiseSign();
    const Vector<Scalar> means = Tall::inner(factors_, used) / used.sum();
    offsets_ += Tall::product(loadings_, means);
    factors_.rowwise() -= means.transpose();
    const Matrix<double> factors = widened<Scalar>(used.asDiagonal() * factors_);
    const Matrix<double> map =
        set_principal_axes<Scalar>(axes_, noise_.cwiseInverse().asDiagonal() * loadings_,
                                   Small::inner(factors, factors) / real(used_frames()), threads_);
    factors_ = narrowed<Scalar>(Small::outer(widened(factors_), map));

    const double least = (exact_ ? 1000 : 1.3) * edge();  // Spare directions magnify rounding error.
    const Index before = rank();
    Index kept = 0;
    for (Index j = 0; j < before; ++j) {
      const double variance =
          factors_.col(j).cwiseProduct(used).template cast<double>().squaredNorm() / real(used_frames());
      const bool lone = lone_entry(axes_.basis.col(j)) >= 0 || lone_entry(factors_.col(j).cwiseProduct(used)) >= 0;
      if (lone || variance < least || kept >= std::min(max_rank_, used_frames() / 2)) continue;
      axes_.basis.col(kept) = axes_.basis.col(j);
      axes_.variances[kept] = variance;
      factors_.col(kept++) = factors_.col(j);
    }
    keep(kept);
    prunings_ += static_cast<int>(kept < before);
    return kept < before;
  }

  /// A fit that crawls usually has directions to spare, and they bend to fit its own error. Drops those beyond the
  /// widest gap in the weaker half of the spectrum; any that were real come back through grow().
  bool retract() {
    Index kept = rank();
    double widest = 4;
    for (Index j = (rank() + 1) / 2; j < rank(); ++j) {
      const double gap = axes_.variances[j - 1] / axes_.variances[j];
      if (gap > widest) std::tie(widest, kept) = std::pair(gap, j);
    }
    if (kept == rank() || ++retractions_ > 2) return false;
    keep(kept);
    return true;
  }

  void keep(Index directions) {
    axes_.basis.conservativeResize(Eigen::NoChange, directions);
    axes_.variances.conservativeResize(directions);
    factors_.conservativeResize(Eigen::NoChange, directions);
    loadings_ = noise_.asDiagonal() * axes_.basis;
  }

  /// Adds the dense directions of the residuals that stand clear of the noise.
  bool grow() {
    const Index room = std::min(max_rank_, (used_frames() - 8) / 3) - rank();
    if (prunings_ > 2 || (room <= 0 && rank() < max_rank_) || max_rank_ == 0) return false;
    Matrix<Scalar>& residuals = table_.work();
    residuals = frame_weights_.asDiagonal() * residuals * weights().asDiagonal();
    const double frames = real(table_.frames());
    const double filled = static_cast<double>(residuals.squaredNorm()) /
                          real(std::max<Index>((channels() - rank()) * (used_frames() - rank()), 1));
    // The table is transposed, so its left singular vectors are the factors.
    const double floor = 1.8 * edge() * std::max(filled, 0.25) * frames / real(channels());
    Directions<Scalar> found = dense_directions(
        residuals, {.wanted = std::max<Index>(room, 1), .floor = floor, .tolerance = 0.2, .max_iterations = 1});
    // Holes give each direction fainter echoes, so those wait until it has been fitted.
    const double echo = std::min(0.4, excluded_share() / (1 - excluded_share()));
    if (found.size() > 0) found.keep(found.count_above(echo * found.variances[0]));
    capped_ = room <= 0 && found.size() > 0;
    if (room <= 0 || found.size() == 0) return false;
    factors_.conservativeResize(Eigen::NoChange, rank() + found.size());
    factors_.rightCols(found.size()) = found.basis;
    loadings_.conservativeResizeLike(Matrix<Scalar>::Zero(channels(), factors_.cols()));
    return true;
  }

  Model<Scalar> model() {
    for (const auto& [i, error] : carried_) noise_[i] = std::max(noise_[i], error);
    if (!carried_.empty()) prune();
    Model<Scalar> model = std::move(axes_);
    model.mean.resize(channels());
    model.scale.resize(channels());
    for (Index i = 0; i < channels(); ++i) {
      const auto& channel = table_.channel(i);
      model.mean[i] = channel.center + channel.unit * offsets_[i];
      model.scale[i] = channel.unit * noise_[i];
      if (channel.constant) loosen_if_coarse(model, *history_, table_.frames(), i);
      const Index needed = std::min(entries_to_fit(rank()), (table_.frames() + 1) / 2);
      if (table_.frames() - count(channel.gaps) < std::max(needed, std::min<Index>(8, table_.frames() / 2)))
        model.unlearned.push_back(i);
    }
    model.threads = threads_;
    model.noise = 1;
    model.residual_peak = noise_edge(1, channels(), used_frames());
    model.weakest_variance = model.rank() > 0 ? model.variances.minCoeff() : 0;
    model.rank_capped = capped_;
    return model;
  }

  const History<Scalar>* history_;
  ChannelTable<Scalar> table_;
  Index max_rank_;
  int threads_;
  // In the table's units: values ≈ offsets + factors * loadingsᵀ.
  Vector<Scalar> offsets_;
  Vector<Scalar> noise_;
  Vector<Scalar> voice_;  // 1 for a channel that has a say in the factors, else 0.
  Vector<Scalar> unfitted_;
  Matrix<Scalar> loadings_;
  Matrix<Scalar> factors_;
  Vector<Scalar> frame_weights_;
  std::vector<IndexList> frame_excluded_;
  std::vector<std::pair<Index, Scalar>> carried_;
  Model<Scalar> axes_;
  int prunings_ = 0;
  int retractions_ = 0;
  bool exact_ = false;
  bool nearly_exact_ = false;
  bool capped_ = false;
};

}  // namespace reprocs::detail
