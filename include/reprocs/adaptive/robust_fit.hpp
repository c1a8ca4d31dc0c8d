#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include <reprocs/adaptive/channel_fit.hpp>
#include <reprocs/adaptive/channel_table.hpp>
#include <reprocs/adaptive/frame_weights.hpp>
#include <reprocs/adaptive/principal_axes.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/noise_edge.hpp>

namespace reprocs::detail {

inline constexpr Index highest_fitted_rank = 1000;

/// The correlation between successive entries, pooled over the columns.
template <class Scalar>
double lag_correlation(const MatrixView<Scalar>& series) {
  const Index pairs = series.rows() - 1;
  double products = 0;
  double squares = 0;
  for (const auto& column : series.colwise()) {
    products += static_cast<double>(column.head(pairs).dot(column.tail(pairs)));
    squares += static_cast<double>(column.head(pairs).squaredNorm() + column.tail(pairs).squaredNorm());
  }
  return squares > 0 ? 2 * products / squares : 0;
}

/// Finds the factors behind a table's channels, and how many there are, with outliers treated as missing.
///
/// It alternates least squares: each channel from its own inliers, then each frame, then the flags. Unlike an SVD of
/// frames whose outliers were filled from the old model, this carries none of that model's error.
template <class Scalar>
class RobustFit {
 public:
  /// Starts from rank 0: the medians and their deviations. It leaves its flags in the table.
  RobustFit(ChannelTable<Scalar>& table, Index max_rank, int threads)
      : table_(table),
        max_rank_(max_rank),
        offsets_(Vector<Scalar>::Zero(channels())),
        noise_(Vector<Scalar>::Ones(channels())),
        usable_(noise_),
        loadings_(channels(), 0),
        factors_(table.frames(), 0),
        frames_(table.frames()),
        frame_excluded_(static_cast<std::size_t>(table.frames())) {
    axes_.threads = threads;
    for (Index i = 0; i < channels(); ++i) usable_[i] = table_.inliers(i) > 0 ? 1 : 0;
  }

  /// Starts from these rows of `model` instead. Returns the frames' coefficients in it, one frame per row.
  Matrix<double> start_from(const Model<Scalar>& model, const IndexList& rows) {
    if (model.rank() > identifiable_rank(channels())) return Matrix<double>::Zero(table_.frames(), model.rank());
    constexpr Scalar largest = largest_safe<Scalar>;
    loadings_.resize(channels(), model.rank());
    for (Index k = 0; k < channels(); ++k) {
      const auto& channel = table_.channel(k);
      const Index i = at(rows, k);
      rows_of(loadings_, k, 1) = rows_of(model.basis, i, 1) * std::min(model.scale[i] / channel.unit, largest);
      offsets_[k] = std::clamp((model.mean[i] - channel.center) / channel.unit, -largest, largest);
    }
    // A channel that no longer varies as the model says must not outweigh the rest.
    const Vector<Scalar> sigmas = model.variances.cwiseSqrt().template cast<Scalar>();
    for (Index j = 0; j < rank(); ++j) noise_ = noise_.cwiseMax((loadings_.col(j) * sigmas[j]).cwiseAbs());
    noise_ = noise_.cwiseMax(offsets_.cwiseAbs()).cwiseMin(largest);
    const Matrix<double> factor = fit_frames();
    return Small::outer(widened(factors_), upper_inverse(factor));
  }

  /// The factors are uncorrelated, with mean 0 and variance 1.
  Factors<Scalar> run() {
    sweep_until_settled();
    Factors<Scalar> result{Matrix<Scalar>::Ones(table_.frames(), rank() + 1), frames_.weights()};
    result.values.leftCols(rank()) = factors_;
    result.values = frames_.used().asDiagonal() * result.values;
    return result;
  }

  /// Whether every channel was fitted to rounding error.
  [[nodiscard]] bool exact() const { return exact_; }
  [[nodiscard]] bool capped() const { return capped_; }
  [[nodiscard]] double noise_correlation() const { return exact_ ? 0 : correlation_; }

  /// The share of each channel's noise variance that the fit of the frames leaves in its residuals.
  [[nodiscard]] const Vector<Scalar>& unfitted() const { return unfitted_; }

 private:
  using Tall = Products<Scalar>;

  static constexpr int max_sweeps = 60;
  static constexpr int crawling_sweeps = 3;
  static constexpr int most_prunings = 3;  // After that many, growing again would only go round in circles.
  // A sweep's gain is the factor by which it lowered the typical noise.
  static constexpr double converging_gain = 1.7;  // Too fast to judge the rank by.
  static constexpr double stalled_gain = 1.1;     // What is left is no longer the fit's own error.
  static constexpr double settled_gain = 1.05;
  static constexpr double exact_margin = 1000;       // Spare directions magnify the variance of rounding error.
  static constexpr Scalar nearly_exact_noise = 100;  // In rounding errors.
  static constexpr double spectral_gap = 4;          // Between neighbouring variances, beyond chance.
  static constexpr double rough_noise = 0.1;  // Of a channel's spread. A fit this rough is not on its way to exactness.

  [[nodiscard]] Index channels() const { return table_.size(); }
  [[nodiscard]] Index rank() const { return loadings_.cols(); }
  [[nodiscard]] Vector<Scalar> weights() const { return usable_.cwiseQuotient(noise_); }

  static bool crawls(double gain, double level) {
    return gain > settled_gain && gain < converging_gain && level <= rough_noise;
  }

  void sweep_until_settled() {
    bool reshaped = rank() > 0;  // The last sweep's noise then says nothing about this one's progress.
    double level = 0;
    double level_before_growth = std::numeric_limits<double>::max();
    int crawling = 0;
    for (int sweep = 0; sweep < max_sweeps; ++sweep) {
      fit_channels();
      fit_frames();
      const double before = std::exchange(level, judge());
      const double progress = sweep > 0 ? before / level : 1;
      const double gain = reshaped ? 2 * converging_gain : progress;
      reshaped = false;
      const bool rough = level > rough_noise;
      crawling = crawls(gain, level) ? crawling + 1 : 0;
      if (!exact_ && gain > converging_gain) continue;
      reshaped = prune() || (crawling == crawling_sweeps && retract());
      if (reshaped) continue;
      if (exact_) return;
      // In noise that is not white, more directions that gain so little are left to the learning at rest.
      if (rough && correlation_ > white_correlation / 4 &&
          level * stalled_gain > std::exchange(level_before_growth, level) && sweep >= 2 && rank() < max_rank_)
        return;
      if ((gain >= stalled_gain && !rough) || sweep + 4 >= max_sweeps) continue;
      // Directions found in rounding error would follow the pattern of the holes, and wreck the fit.
      if ((nearly_exact_ || !grow()) && gain < settled_gain && sweep >= 2) return;
    }
    prune();
  }

  void fit_channels() {
    Matrix<Scalar> factors(table_.frames(), rank() + 1);
    factors.col(0).setOnes();
    factors.rightCols(rank()) = factors_;
    factors = frames_.used().asDiagonal() * factors;
    orthonormalize(factors);
    InlierSolver<Scalar> solver(factors);
    const Matrix<Scalar> loadings = table_.regress(solver);
    offsets_ = loadings.row(0).transpose() * factors.col(0).maxCoeff();
    loadings_ = loadings.bottomRows(rank()).transpose();
  }

  /// Also makes the loadings orthonormal in noise units. Returns the factor R that this took out of them.
  Matrix<double> fit_frames() {
    const Vector<Scalar> weights = this->weights();
    Matrix<Scalar> basis = weights.asDiagonal() * loadings_;
    Matrix<double> factor = orthonormalize(basis, axes_.threads);
    unfitted_ = unfitted_shares(basis);
    for (IndexList& list : frame_excluded_) list.clear();
    for (Index i = 0; i < channels(); ++i) {
      for (const Index t : table_.channel(i).excluded) at(frame_excluded_, t).push_back(i);
    }
    table_.mask(offsets_);
    Matrix<Scalar> sums = Tall::product(table_.work(), Matrix<Scalar>(weights.asDiagonal() * basis)).transpose();
    InlierSolver<Scalar> solver(basis);
    for (Index t = 0; t < sums.cols(); ++t) solver.solve(at(frame_excluded_, t), sums.col(t).data());
    factors_ = sums.transpose();
    loadings_ = noise_.asDiagonal() * basis;
    return factor;
  }

  /// Sets the flags and the noise, and leaves the inliers' residuals in the table. Returns the noise's geometric mean.
  double judge() {
    table_.subtract_fit(offsets_, factors_, loadings_.transpose());
    frames_.weigh(table_, weights(), frame_excluded_, rank(), exact_);
    const Vector<Scalar> rounding = table_.rounding();
    for (Index i = 0; i < channels(); ++i) {
      noise_[i] = table_.judge(i, frames_.weights(), rank() + 1, rounding[i]) / std::sqrt(unfitted_[i]);
    }
    const Vector<Scalar> roundings = noise_.cwiseProduct(usable_).cwiseQuotient(rounding);
    exact_ = roundings.maxCoeff() <= 1;
    nearly_exact_ = roundings.mean() < nearly_exact_noise;
    noise_ = noise_.cwiseMax(table_.floors(noise_));
    const auto logarithms = static_cast<double>((usable_.array() * noise_.array().log()).sum());
    return std::exp(logarithms / std::max(static_cast<double>(usable_.sum()), 1.0));
  }

  /// How many of these directions, strongest first, are above the noise beneath them, whose variance is `noise`.
  ///
  /// Noise that is slow in time offers few independent frames, and the directions that it forms by chance are slower
  /// than it is. Each direction that fails joins the noise.
  [[nodiscard]] Index count_above_noise(const Vector<double>& variances, const Matrix<Scalar>& series, double noise,
                                        double correlation) const {
    const double frames = real(frames_.count_weighted());
    for (Index kept = variances.size(); kept > 0; --kept) {
      const double own = lag_correlation<Scalar>(series.col(kept - 1));
      const double slowness = std::max(std::min(own, 2 * correlation), 0.0);
      const Index room = std::max<Index>(channels() - kept, 1);
      if (variances[kept - 1] > above_noise(std::sqrt(noise), room, independent_frames(frames, slowness))) return kept;
      const double added = variances[kept - 1] / real(room + 1);
      correlation += (own - correlation) * added / (noise + added);
      noise += added - noise / real(room + 1);
    }
    return 0;
  }

  /// Turns the fit to its principal axes, and drops those that are noise, one channel or one frame.
  bool prune() {
    const Vector<Scalar>& used = frames_.used();
    const Vector<Scalar> means = Tall::inner(factors_, used) / used.sum();
    offsets_ += Tall::product(loadings_, means);
    factors_ = used.asDiagonal() * (factors_.rowwise() - means.transpose());
    const Matrix<double> factors = widened(factors_);
    const Matrix<double> map =
        set_principal_axes<Scalar>(axes_, noise_.cwiseInverse().asDiagonal() * loadings_,
                                   Small::inner(factors, factors) / static_cast<double>(used.sum()));
    factors_ = narrowed<Scalar>(Small::outer(factors, map.topLeftCorner(rank(), rank())));

    Matrix<Scalar>& residuals = table_.work();
    residuals = frames_.weights().asDiagonal() * residuals * weights().asDiagonal();
    correlation_ = lag_correlation<Scalar>(residuals);
    const Index above = count_above_noise(axes_.variances, factors_, exact_ ? exact_margin : 1, noise_correlation());
    const Index before = rank();
    Index kept = 0;
    for (Index j = 0; j < above && kept < std::min(max_rank_, frames_.count_used() / 2); ++j) {
      if (lone_entry(axes_.basis.col(j)) >= 0 || lone_entry(factors_.col(j)) >= 0) continue;
      axes_.basis.col(kept) = axes_.basis.col(j);
      axes_.variances[kept] = axes_.variances[j];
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
    double widest = spectral_gap;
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
    loadings_ = noise_.asDiagonal() * scaled_basis(axes_);
  }

  /// Adds the dense directions of the residuals, as prune() left them, that stand clear of the noise.
  bool grow() {
    const Index room = std::min(max_rank_, (frames_.count_used() - 8) / 3) - rank();
    if (prunings_ >= most_prunings || (room <= 0 && rank() < max_rank_) || max_rank_ == 0) return false;
    Matrix<Scalar>& residuals = table_.work();
    const Index frames = std::max<Index>(frames_.count_weighted() - rank(), 1);
    const Index spare = std::max<Index>(channels() - rank(), 1);
    const double noise = std::max(static_cast<double>(residuals.squaredNorm()) / real(spare * frames), 0.25);
    // The table is transposed, so its left singular vectors are the factors, and its variances are per channel.
    const double per_channel = real(frames) / real(channels());
    const double floor = above_noise(std::sqrt(noise), spare, frames) * per_channel;
    Directions<Scalar> found = dense_directions(residuals, {.wanted = std::max<Index>(room, 1),
                                                            .floor = floor,
                                                            .tolerance = 0.2,
                                                            .max_iterations = 1,
                                                            .in_any_order = true});
    // Zeros at the excluded entries turn a share of each direction into weaker false ones, until it has been fitted.
    const double false_share = std::min(0.4, table_.excluded_share() / (1 - table_.excluded_share()));
    if (found.size() > 0) found.keep(found.count_above(false_share * found.variances[0]));
    capped_ = room <= 0 && found.count_above(2 * floor) > 0;  // No later sweep will test it, so it must be plain.
    if (room <= 0 || found.size() == 0) return false;
    factors_.conservativeResize(Eigen::NoChange, rank() + found.size());
    factors_.rightCols(found.size()) = found.basis;
    loadings_.conservativeResizeLike(Matrix<Scalar>::Zero(channels(), factors_.cols()));
    return true;
  }

  ChannelTable<Scalar>& table_;
  Index max_rank_;
  // In the table's units: values ≈ offsets + factors * loadingsᵀ.
  Vector<Scalar> offsets_;
  Vector<Scalar> noise_;
  Vector<Scalar> usable_;  // 1 for a channel with any inlier, else 0.
  Vector<Scalar> unfitted_;
  Matrix<Scalar> loadings_;
  Matrix<Scalar> factors_;
  FrameWeights<Scalar> frames_;
  std::vector<IndexList> frame_excluded_;
  Model<Scalar> axes_;
  double correlation_ = 0;
  int prunings_ = 0;
  int retractions_ = 0;
  bool exact_ = false;
  bool nearly_exact_ = false;
  bool capped_ = false;
};

}  // namespace reprocs::detail
