#pragma once

#include <algorithm>

#include <reprocs/adaptive/principal_axes.hpp>
#include <reprocs/adaptive/residual_probe.hpp>
#include <reprocs/adaptive/running_regression.hpp>
#include <reprocs/core/policies.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/linalg/small_cholesky.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs::detail {

/// Keeps the rank right at rest: takes in a faint direction that lasts, and drops one that has fallen silent.
template <class Scalar>
class RankKeeper {
 public:
  /// `inputs` is regressors(model, window). `probe` says whether the residuals are worth a look.
  void observe(const Window<Scalar>& window, const Matrix<double>& inputs, bool probe) {
    const Index size = inputs.rows();
    if (moments_.rows() != size + 1) {
      moments_.setZero(size + 1, size + 1);
      since_ = window.first_frame();
      loud_frames_ = noise_ = 0;
    }
    noise_ += real(window.size()) * (probe ? residual_variance(window) : 1);
    Matrix<double> joined = Matrix<double>::Zero(size + 1, window.size());
    joined.topRows(size) = inputs;
    if (probe) joined.row(size) = probe_.observe(window.residuals()).template cast<double>().transpose();
    if (joined.row(size).squaredNorm() > above_noise(1, 1, window.size()) * real(window.size()))
      loud_frames_ += real(window.size());
    Small::add_product(joined, Matrix<double>(joined.transpose()), 1, moments_);
  }

  /// The model's regressors have become `map` times what they were.
  void follow(const Matrix<double>& map) {
    Matrix<double> whole = Matrix<double>::Identity(moments_.rows(), moments_.cols());
    whole.topLeftCorner(map.rows(), map.cols()) = map;
    moments_ = Small::outer(Small::product(whole, moments_), whole);
    if (silence_.rows() == map.rows()) silence_ = Small::outer(Small::product(map, silence_), map);
  }

  [[nodiscard]] bool due() const {
    const Index rank = moments_.rows() - 2;
    return rank >= 0 && moments_(rank, rank) >= std::max(horizon, 6 * real(rank));
  }

  /// Forgets the frames seen, whose regressors no longer mean anything.
  void restart() {
    moments_.resize(0, 0);
    silence_.resize(0, 0);
    probe_.reset();
  }

  /// The stream takes turns among modes, so a direction may be silent for this long and still be needed.
  void expect_silences(double frames) { longest_silence_ = frames; }

  /// Returns whether the rank changed.
  bool review(Model<Scalar>& model, Index max_rank, News& news) {
    const bool changed = drop_silent(model, news) || take_in_probe(model, max_rank);
    moments_.resize(0, 0);
    if (changed) silence_.resize(0, 0);
    return changed;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("moments", moments_);
    archive("since", since_);
    archive("loud_frames", loud_frames_);
    archive("noise", noise_);
    archive("probe", probe_);
    archive("silence", silence_);
    archive("longest_silence", longest_silence_);
    archive.expect(moments_.rows() == moments_.cols() && silence_.rows() == silence_.cols(), "the rank's statistics");
  }

 private:
  static constexpr double horizon = 400;
  static constexpr double rough_silence = 3000;
  static constexpr double notable_noise = 0.01;  // Noise over signal variance. Losing a stronger direction is a change.
  static constexpr double lasting_share = 0.6;   // Of the frames, in which a new direction must show.
  static constexpr double least_new_share = 0.25;  // Of the probe's variance, which the coefficients must leave.

  bool drop_silent(Model<Scalar>& model, News& news) {
    const Index rank = model.rank();
    if (silence_.rows() != rank + 1) silence_.setZero(rank + 1, rank + 1);
    silence_ += moments_.topLeftCorner(rank + 1, rank + 1);
    const double frames = silence_(rank, rank);
    const Vector<double> center = silence_.col(rank).head(rank) / frames;
    const SymmetricEigen recent =
        symmetric_eigen(silence_.topLeftCorner(rank, rank) / frames - Small::outer(center, center));
    const Vector<double> sigmas = model.variances.cwiseSqrt();
    const double recent_noise = std::min(noise_ / moments_(rank, rank), 1.0);
    Matrix<double> kept(rank, 0);
    bool mattered = false;
    for (Index j = 0; j < rank; ++j) {
      const double noise = recent.vectors.col(j).cwiseQuotient(sigmas).squaredNorm();
      if (recent.values[j] > std::max(above_noise(std::sqrt(noise * recent_noise), 1, std::lround(frames)),
                                      square(10 * rounding_noise<Scalar>) + 1e-13)) {
        kept.conservativeResize(Eigen::NoChange, kept.cols() + 1);
        kept.rightCols(1) = sigmas.cwiseProduct(recent.vectors.col(j));
      } else {
        mattered = mattered || noise < notable_noise;
      }
    }
    if (kept.cols() == rank) silence_.resize(0, 0);
    // Where even the noise comes in long spells, so do the directions.
    const double long_enough = model.noise_correlation < white_correlation ? 0 : rough_silence;
    if (kept.cols() == rank || frames < std::max(longest_silence_, long_enough)) return false;
    const Vector<Scalar> shift = sigmas.cwiseProduct(center).template cast<Scalar>();
    model.mean += model.scale.cwiseProduct(Products<Scalar>::product(model.basis, shift));
    set_principal_axes<Scalar>(model, Products<Scalar>::product(model.basis, narrowed<Scalar>(kept), model.threads),
                               Matrix<double>::Identity(kept.cols(), kept.cols()));
    model.rank_capped = false;
    if (mattered && longest_silence_ == 0) news.change = Change{since_};
    return true;
  }

  bool take_in_probe(Model<Scalar>& model, Index max_rank) {
    const Index size = model.rank() + 1;
    const double frames = moments_(size - 1, size - 1);
    // What the coefficients explain of it is an error in the basis, not a new direction.
    const Matrix<double> ridge = 1e-6 * frames * Matrix<double>::Identity(size, size);
    const Vector<double> cross = moments_.col(size).head(size);
    const Vector<double> slopes = Small::product(small_inverse(moments_.topLeftCorner(size, size) + ridge), cross);
    const double variance = (moments_(size, size) - cross.dot(slopes)) / (frames - real(size));
    const bool lasting = loud_frames_ > lasting_share * frames;  // A sudden one is for the detector to report.
    const double least_variance = above_noise(1, model.channels(), independent_frames(frames, model.noise_correlation));
    const bool stands_out = variance > std::max(least_variance, least_new_share * moments_(size, size) / frames) &&
                            lasting && model.channels() > 2;
    const Vector<Scalar> direction = probe_.direction();
    const bool dense = stands_out && direction.size() == model.channels() && probe_.spread_out();
    model.rank_capped = dense && model.rank() >= max_rank;
    if (stands_out) probe_.reset();
    if (!dense || model.rank_capped) return false;
    Matrix<Scalar> loadings(model.channels(), size);
    loadings.leftCols(size - 1) = model.basis;
    loadings.col(size - 1) = direction;
    const Vector<double> variances = concatenated(model.variances, Vector<double>::Constant(1, variance));
    set_principal_axes<Scalar>(model, std::move(loadings), variances.asDiagonal());
    return true;
  }

  Matrix<double> moments_;  // Of the regressors and the probe's component, since frame since_.
  FrameIndex since_ = 0;
  double loud_frames_ = 0;
  double noise_ = 0;        // The residuals' mean square, summed over the frames.
  Matrix<double> silence_;  // The regressors' moments since the last review that found no direction silent.
  double longest_silence_ = 0;
  ResidualProbe<Scalar> probe_;
};

}  // namespace reprocs::detail
