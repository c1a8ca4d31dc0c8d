#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/filling/completion.hpp>
#include <reprocs/monitor/filling/forecast.hpp>
#include <reprocs/monitor/filling/ridge_search.hpp>
#include <reprocs/monitor/filling/season.hpp>
#include <reprocs/monitor/model/covariance.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {

/// The share of its `moves` that a row should make. Each was chosen with the others held still, so gaps that predict
/// one another would overshoot together, and from row to row that diverges. This is the exact line search.
inline double safe_share(const Precision& model, const Values& moves) {
  const Values standard = moves * model.inverse_spread();
  Values pulls;
  model.multiply(standard, pulls);
  const double apart = (standard.square() * model.diagonal()).sum();
  const double together = (standard * pulls).sum();
  return together > apart ? apart / together : 1;
}

/// Completes a stretch of rows from both sides, by expectation-maximisation. The rows are cut into folds, and each is
/// completed with the moments of the others, so that the errors which choose the ridge and the weights are held out.
class WindowCompletion {
 public:
  /// One column per row. `seen` is 1 at the trusted `values`, else 0. The gaps start as straight lines, or
  /// far from any reading as the long `memory` completes them.
  WindowCompletion(Matrix<double> values, Matrix<double> seen, const Precision& memory)
      : filled_(std::move(values)),
        seen_(std::move(seen)),
        variances_(Matrix<double>::Zero(channels(), rows())),
        weights_(seen_.colwise().mean().array().square()),
        ridge_(channels()),
        forecast_(channels()),
        easy_(wide() || seen_.mean() > nearly_complete) {
    Matrix<std::uint8_t> remote = Matrix<std::uint8_t>::Zero(channels(), rows());
    for (Index i = 0; i < channels(); ++i) interpolate(i, remote);
    for (Index t = 0; t < rows(); ++t) {
      if (remote.col(t).isZero()) continue;
      completion_.complete(memory, filled_.col(t), seen_.col(t), memory.mean());
      if (completion_.blind()) continue;
      for (const Index i : completion_.gaps) {
        if (remote(i, t) != 0 && memory.spread()[i] > 0) filled_(i, t) = completion_.row[i];
      }
    }
    completed_ = filled_;
  }

  [[nodiscard]] Index channels() const { return seen_.rows(); }
  [[nodiscard]] Index rows() const { return seen_.cols(); }
  [[nodiscard]] bool wide() const { return channels() > Correlation::widest_dense; }
  /// Whether a few rounds will do: they converge the faster the less is missing, and a wide table has few weights.
  [[nodiscard]] bool easy() const { return easy_; }
  [[nodiscard]] const Matrix<double>& seen() const { return seen_; }
  /// The readings, and the present estimates of the gaps.
  [[nodiscard]] const Matrix<double>& filled() const { return filled_; }
  /// The same, with estimates also for the readings that the model cannot use.
  [[nodiscard]] const Matrix<double>& completed() const { return completed_; }
  /// Completion::variances.
  [[nodiscard]] const Matrix<double>& variances() const { return variances_; }
  [[nodiscard]] const Precision& model(Index t) const { return at(models_, t * folds() / rows()); }

  [[nodiscard]] bool seasonal() const { return seasons_.size() > 0; }

  /// As a deviation from the mean.
  [[nodiscard]] Values season(Index t) const {
    return seasonal() ? Values(seasons_.col(t).array() - model(t).mean()) : Values::Zero(channels());
  }

  [[nodiscard]] Index find_period() const {
    const Values sizes = ((filled_.colwise() - filled_.col(0)).array().abs()).rowwise().sum();
    return detail::find_period(filled_(sample_of_channels(sizes), Eigen::indexing::all));
  }

  /// Nearer folds count for more, since tables drift.
  void fit_models() {
    constexpr double reach = 1000;
    const double decay = std::exp(-real(rows()) / real(folds()) / std::max(reach, 6 * real(channels())));
    const Covariance nothing(channels(), real(rows()));
    std::vector<Covariance> own(static_cast<std::size_t>(folds()), nothing);
    std::vector<Covariance> later = own;
    for (Index fold = folds() - 1; fold >= 0; --fold) {
      learn(fold, at(own, fold));
      if (fold == 0) continue;
      at(later, fold - 1) = at(own, fold);
      at(later, fold - 1).merge(at(later, fold), decay);
    }
    models_.clear();
    Covariance earlier = nothing;
    for (Index fold = 0; fold < folds(); ++fold) {
      at(later, fold).merge(earlier);
      tune_ridge(fold, models_.emplace_back(at(later, fold), ridge_.ridge()));
      at(own, fold).merge(earlier, decay);
      earlier = std::move(at(own, fold));
    }
  }

  void fit_seasons(Index period) {
    if (period == 0 || period > rows() / 2) return;
    seasons_ = two_sided_seasons(filled_, seen_, model(rows() / 2).inverse_spread(), period);
  }

  /// Filters forward and backward, and weighs the two by the variance that each has gathered since its last reading.
  void sweep() {
    constexpr double unknown = 1e3;
    Matrix<double> forward_variances(channels(), rows());
    Values gathered = Values::Constant(channels(), unknown);
    forecast_.start_over();
    for (Index t = 0; t < rows(); ++t) {
      filter(t, gathered);
      completed_.col(t) = completion_.row;
      forward_variances.col(t) = gathered;
    }
    Values roughness(rows());
    gathered.setConstant(unknown);
    forecast_.start_over();
    for (Index t = rows() - 1; t >= 0; --t) {
      filter(t, gathered);
      for (const Index i : completion_.gaps) {
        const double share = forward_variances(i, t) / (forward_variances(i, t) + gathered[i]);
        completed_(i, t) += share * (completion_.row[i] - completed_(i, t));
        if (seen_(i, t) == 0) filled_(i, t) = completed_(i, t);
      }
      variances_.col(t) = completion_.variances;
      roughness[t] = completion_.roughness(model(t), seen_.col(t));
    }
    // As under Student's t, a row that is far off counts for less.
    const Values relative = roughness / std::max(roughness.mean(), std::numeric_limits<double>::min());
    weights_ = seen_.colwise().mean().transpose().array().square() * 2 / (1 + relative.square());
  }

  /// Moves a row's gaps toward better `estimates`.
  void move_toward(Index t, const Values& estimates) {
    const Values moves = (seen_.col(t).array() > 0).select(0, estimates - filled_.col(t).array());
    const double share = seen_.col(t).isZero() ? 1 : safe_share(model(t), moves);
    filled_.col(t).array() += share * moves;
    completed_.col(t).array() += share * moves;
  }

 private:
  static constexpr double nearly_complete = 0.97;

  [[nodiscard]] Index folds() const {
    constexpr Index most = 24;
    constexpr Index least = 8;
    const Index shortest = std::clamp<Index>(channels() / 3, 32, 128);
    return std::clamp<Index>(rows() / shortest, std::min(least, rows()), wide() ? least : most);
  }

  [[nodiscard]] Index fold_start(Index fold) const { return (fold * rows() + folds() - 1) / folds(); }

  /// Also marks the entries that are `remote` from the channel's readings.
  void interpolate(Index i, Matrix<std::uint8_t>& remote) {
    constexpr Index reach = 64;
    const auto mark = [&](Index first, Index end) {
      if (first < end) remote.row(i).segment(first, end - first).setOnes();
    };
    Index last = -1;
    for (Index t = 0; t < rows(); ++t) {
      if (seen_(i, t) == 0) continue;
      const double from = filled_(i, last < 0 ? t : last);
      for (Index u = last + 1; u < t; ++u) {
        filled_(i, u) = from + (filled_(i, t) - from) * (real(u - last) / real(t - last));
      }
      mark(last < 0 ? 0 : last + reach, t - reach);
      last = t;
    }
    mark(last < 0 ? 0 : last + reach, rows());
    filled_.row(i).tail(rows() - 1 - last).setConstant(last < 0 ? 0 : filled_(i, last));
  }

  void learn(Index fold, Covariance& moments) const {
    IndexList gaps;
    for (Index t = fold_start(fold); t < fold_start(fold + 1); ++t) {
      // Before its first batch, a Covariance would take a gap for a channel that nothing can estimate yet.
      gaps.clear();
      for (Index i = 0; i < channels() && !models_.empty() && moments.revision() > 0; ++i) {
        if (seen_(i, t) == 0) gaps.push_back(i);
      }
      const Values lacking = gaps.empty() ? Values() : lacking_variances(model(t), variances_.col(t), gaps);
      moments.add(filled_.col(t), gaps, lacking, weights_[t]);
    }
    moments.flush();
  }

  void tune_ridge(Index fold, const Precision& model) {
    constexpr Index samples = 16;
    const Index stride = (fold_start(fold + 1) - fold_start(fold) + samples - 1) / samples;
    for (Index t = fold_start(fold); t < fold_start(fold + 1); t += stride) {
      ridge_.observe(model, completed_.col(t), seen_.col(t));
    }
    ridge_.step(model, std::min(1.0, 12 / real(folds())));
  }

  void filter(Index t, Values& gathered) {
    const Values seasons = season(t);
    const Values seen = seen_.col(t);
    forecast_.predict(model(t).mean(), seasons, forecasts_);
    completion_.complete(model(t), filled_.col(t), seen, forecasts_);
    if (t % 2 == 0 && !completion_.blind()) forecast_.learn(completion_.row - forecasts_, seasons, seen, model(t));
    forecast_.observe(completion_.row, seasons);
    gathered = (completion_.variances > 0).select(gathered + completion_.variances, 0);
  }

  Matrix<double> filled_;
  Matrix<double> seen_;
  Matrix<double> completed_;
  Matrix<double> variances_;
  Matrix<double> seasons_;
  Values weights_;  // A row with many gaps says little about how channels move together.
  std::vector<Precision> models_;
  RidgeSearch ridge_;
  Forecast forecast_;
  bool easy_;

  Completion completion_;  // Scratch, from here on.
  Values forecasts_;
};

}  // namespace reprocs::detail
