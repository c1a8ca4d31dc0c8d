#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/frame_reader.hpp>
#include <reprocs/core/tracker_options.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/robust_scale.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs {

struct AltProjOptions {
  std::optional<Index> rank{};  ///< An upper limit. By default a third of the smaller dimension.
  bool outliers = true;         ///< Without them this is PCA, with any gaps filled.
  Index max_iterations = 300;
  double tolerance = 0;  ///< It stops once the residual is this share of the data, or stops shrinking.
  int threads = 1;
  std::optional<Index> max_rank{};  ///< Lowers the default of `rank`.

  std::function<void()> on_iteration{};  ///< It may throw, to cancel a long run.
};

template <class Scalar>
struct AltProjResult {
  Matrix<Scalar> low_rank;
  Matrix<Scalar> sparse;  ///< Exactly zero off the support and at gaps.
  Matrix<Scalar> basis;
  Vector<double> variances;  ///< Of each basis column's coefficient.
  double noise = 0;          ///< Standard deviation of what neither part explains.
  double residual_peak = 0;  ///< The largest variance of that in any one direction.
  Index iterations = 0;
};

namespace detail {

template <class Scalar>
class AlternatingProjections {
 public:
  AlternatingProjections(const MatrixView<Scalar>& frames, const AltProjOptions& options)
      : options_(options),
        data_(frames),
        observed_(Matrix<Scalar>::Ones(frames.rows(), frames.cols())),
        low_rank_(Matrix<Scalar>::Zero(frames.rows(), frames.cols())),
        residual_(frames.rows(), frames.cols()),
        limit_(options.rank.value_or(std::clamp<Index>(std::min(frames.rows(), frames.cols()) / 3, 1,
                                                       options.max_rank.value_or(frames.rows())))) {
    for (Index i = 0; i < data_.size(); ++i) {
      if (is_missing(data_(i))) data_(i) = observed_(i) = 0;
    }
    data_ = data_.cwiseMax(-ceiling).cwiseMin(ceiling);
    const Index gaps = (observed_.array() == 0).count();
    size_ = robust_scale<Scalar>(Eigen::Map<const Vector<Scalar>>(data_.data(), data_.size()), gaps);
    if (size_ == 0) size_ = static_cast<double>(data_.norm()) / std::sqrt(real(data_.size()));
    constexpr auto largest = static_cast<double>(ceiling) / 100;
    if (size_ > largest || (size_ < 1 / largest && !data_.isZero(0))) {
      throw InvalidInput(
          text("typical entries are about ", size_, ", but must be from ", 1 / largest, " to ", largest));
    }
    noise_ = noise_beside_worst_ = size_;
    thresholds_.setZero(data_.rows());
    fit_ = {Matrix<Scalar>(data_.rows(), 0), {}, Matrix<Scalar>(0, data_.cols())};
  }

  AltProjResult<Scalar> run(const MatrixView<Scalar>& frames) {
    threshold();
    while (iterations_ < options_.max_iterations && !exact() && raise_rank()) converge();
    if (drop_lone_channels()) converge();
    if (drop_unfounded_directions()) converge();
    if (!exact() && fit_.keep_incoherent(Vector<Scalar>::Zero(data_.rows()))) {
      expand();
      for (int pass = 0; pass < 3; ++pass) threshold();
    }

    const double edge = noise_edge(noise_, data_.rows(), data_.cols());
    Matrix<Scalar> sparse = frames;
    for (Index t = 0; t < sparse.cols(); ++t) {
      for (Index i = 0; i < sparse.rows(); ++i) {
        const bool outlier = observed_(i, t) != 0 && std::abs(data_(i, t) - low_rank_(i, t)) > thresholds_[i];
        sparse(i, t) = outlier ? sparse(i, t) - low_rank_(i, t) : 0;
      }
    }
    const Directions<Scalar> left = dense_directions(residual_, search(1, exact() ? square(size_) : edge));
    return {std::move(low_rank_),
            std::move(sparse),
            std::move(fit_.basis),
            std::move(fit_.variances),
            noise_,
            left.size() > 0 ? left.variances[0] : edge,
            iterations_};
  }

 private:
  static constexpr auto ceiling = static_cast<Scalar>(sizeof(Scalar) == 4 ? 1e14 : 1e72);  // So that squares fit.

  [[nodiscard]] DirectionSearch search(Index wanted, double floor) const {
    return {.wanted = wanted, .floor = floor, .tolerance = 0.1, .max_iterations = 2, .threads = options_.threads};
  }

  [[nodiscard]] double least_noise() const { return std::max(options_.tolerance, rounding_noise<Scalar>) * size_; }
  [[nodiscard]] bool exact() const { return noise_ <= least_noise(); }

  /// S = hard-threshold(M - L), kept as residual_ = M - S - L.
  ///
  /// The paper's β σ_{k+1} bounds the entries of what L still lacks; here those are measured, and its 2⁻ᵗ term lets the
  /// threshold at most halve. A channel that is mostly past its threshold is misfitted rather than corrupt, so its
  /// threshold rises until it is fitted again.
  void threshold() {
    residual_ = (data_ - low_rank_).cwiseProduct(observed_);
    if (options_.outliers) {
      Vector<Scalar> clipped = Vector<Scalar>::Zero(data_.rows());
      for (Index t = 0; t < data_.cols(); ++t) clipped += residual_.col(t).cwiseAbs().cwiseMin(thresholds_);
      const double measured = 6 * std::max(noise_beside_worst_, 10 * least_noise());
      threshold_lags_ = common_threshold_ / 2 > measured;
      common_threshold_ = std::max(measured, common_threshold_ / 2);
      const auto common = static_cast<Scalar>(common_threshold_);
      thresholds_ = (2 * clipped.cwiseQuotient(observed_.rowwise().sum().cwiseMax(1))).cwiseMax(common);
    } else {
      thresholds_.setConstant(std::numeric_limits<Scalar>::max());
    }
    double energy = 0;
    double inliers = 0;
    Vector<Scalar> kept(data_.rows());
    for (Index t = 0; t < data_.cols(); ++t) {
      for (Index i = 0; i < kept.size(); ++i)
        kept[i] = static_cast<Scalar>(std::abs(residual_(i, t)) <= thresholds_[i]);
      residual_.col(t).array() *= kept.array();
      energy += static_cast<double>(residual_.col(t).squaredNorm());
      inliers += static_cast<double>(kept.dot(observed_.col(t)));
    }
    const double parameters = real(fit_.size()) * real(data_.rows() + data_.cols() - fit_.size());
    const double freedom = std::max({inliers - parameters, 0.1 * inliers, 1.0});
    noise_ = std::sqrt(energy / freedom);
    // In a small matrix one outlier makes up the whole noise, and would hide under a threshold drawn from that.
    const double worst = square(static_cast<double>(residual_.cwiseAbs().maxCoeff())) * inliers / freedom;
    noise_beside_worst_ = std::sqrt(std::max(energy - worst, energy / 100) / std::max(freedom - 1, 1.0));
  }

  /// L = SVD_k(M - S), by one step of subspace iteration from the last L.
  void project() {
    using Tall = Products<Scalar>;
    residual_ += low_rank_;
    const Vector<Scalar> weights =
        fit_.variances.cwiseMax(square(least_noise())).cwiseSqrt().cwiseInverse().template cast<Scalar>();
    Matrix<Scalar> basis =
        Tall::outer(residual_, Matrix<Scalar>(weights.asDiagonal() * fit_.coefficients), options_.threads);
    orthonormalize(basis, options_.threads);
    fit_ = iterate_directions<Scalar>(residual_, std::move(basis), {.max_iterations = 0, .threads = options_.threads});
    expand();
  }

  void expand() {
    low_rank_.setZero();
    Products<Scalar>::add_product(fit_.basis, fit_.coefficients, 1, low_rank_, options_.threads);
  }

  void converge() {
    for (double before = std::numeric_limits<double>::max();;) {
      ++iterations_;
      if (options_.on_iteration) options_.on_iteration();
      project();
      threshold();
      const bool stalled = noise_ > 0.97 * before && !threshold_lags_;
      if (exact() || stalled || iterations_ >= options_.max_iterations) return;
      before = noise_;
    }
  }

  /// The next stage takes, at once, every direction with at least a quarter of the strongest new one's singular value.
  bool raise_rank() {
    Matrix<Scalar> remainder = residual_;
    const Directions<Scalar> strongest =
        dense_directions(remainder, search(std::min<Index>(limit_ - fit_.size(), 1), 0));
    if (strongest.size() == 0) return false;
    // A given rank is believed for now: its directions may be what makes up this "noise".
    const double noise =
        options_.rank ? 0 : above_noise(noise_, data_.rows() - fit_.size(), data_.cols() - fit_.size());
    const double floor = std::max(noise, strongest.variances[0] / 16);
    const Directions<Scalar> found = dense_directions(remainder, search(limit_ - fit_.size(), floor), strongest.basis);
    fit_.coefficients.conservativeResize(fit_.size() + found.size(), Eigen::NoChange);
    fit_.coefficients.bottomRows(found.size()) = found.coefficients;
    fit_.variances = concatenated(fit_.variances, found.variances);
    return found.size() > 0;
  }

  /// A channel that goes its own way, such as a stuck one, is left out of the fit: it either has a direction to itself,
  /// or is far the worst fitted and hardly fitted at all.
  bool drop_lone_channels() {
    if (data_.rows() < 12 || 5 * fit_.size() > 2 * data_.rows()) return false;
    const Vector<Scalar> leverage = leverages(fit_.basis);
    const Vector<Scalar> misfit = residual_.rowwise().norm();
    const Vector<Scalar> fitted = low_rank_.rowwise().norm();
    const Scalar ordinary = 20 * median(misfit);
    bool dropped = false;
    for (Index i = 0; i < leverage.size(); ++i) {
      const bool unrelated = !exact() && misfit[i] > std::max(ordinary, 2 * fitted[i]);
      if (leverage[i] < Scalar{0.999F} && !unrelated) continue;
      for (Matrix<Scalar>* part : {&observed_, &low_rank_, &residual_}) part->row(i).setZero();
      dropped = true;
    }
    return dropped;
  }

  /// Drops directions that are no more than noise, or that are one frame.
  bool drop_unfounded_directions() {
    const double floor = above_noise(std::max(noise_, 10 * least_noise()), data_.rows(), data_.cols());
    return fit_.keep_if([&](Index j) { return fit_.variances[j] > floor && lone_entry(fit_.coefficients.row(j)) < 0; });
  }

  AltProjOptions options_;
  Matrix<Scalar> data_;
  Matrix<Scalar> observed_;  // 1 or 0.
  Matrix<Scalar> low_rank_;
  Matrix<Scalar> residual_;
  Vector<Scalar> thresholds_;
  Directions<Scalar> fit_;
  Index limit_;
  Index iterations_ = 0;
  double size_ = 0;  // Of a typical entry.
  double noise_ = 0;
  double noise_beside_worst_ = 0;
  double common_threshold_ = 0;
  bool threshold_lags_ = false;
};

template <class Scalar>
AltProjResult<Scalar> run_alt_proj(const MatrixView<Scalar>& frames, const AltProjOptions& options) {
  if (frames.size() == 0)
    throw InvalidInput(text("the matrix is ", frames.rows(), " by ", frames.cols(), ", but must not be empty"));
  require_between("rank", options.rank, 1, std::min(frames.rows(), frames.cols()));
  require_between("max_rank", options.max_rank, 1, max_held_frames);
  require_between("max_iterations", options.max_iterations, 1, 1'000'000);
  require_between("tolerance", options.tolerance, 0, 1);
  require_between("threads", options.threads, 1, max_threads);
  check_frames<Scalar>(frames, 0);
  return AlternatingProjections<Scalar>(frames, options).run(frames);
}

}  // namespace detail

/// Batch robust PCA by alternating projections (Netrapalli, Niranjan, Sanghavi, Anandkumar and Jain, 2014).
/// Frames are columns, and NaN marks a missing entry.
template <class Derived, class Scalar = typename Derived::Scalar>
AltProjResult<Scalar> alt_proj(const Eigen::MatrixBase<Derived>& matrix, const AltProjOptions& options = {}) {
  return detail::run_alt_proj<Scalar>(matrix, options);
}

}  // namespace reprocs
