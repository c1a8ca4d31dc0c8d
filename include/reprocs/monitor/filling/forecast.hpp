#pragma once

#include <algorithm>
#include <cstdint>

#include <Eigen/Cholesky>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {

/// Forecasts the next row from the last rows and the season. All channels share the weights, so whatever linear
/// relation holds among the channels holds in the forecast too.
class Forecast {
 public:
  Forecast() = default;
  explicit Forecast(Index channels) : past_(Matrix<double>::Zero(channels, terms - 1)) {}

  [[nodiscard]] Index channels() const { return past_.rows(); }

  /// `season` is a deviation from `mean`.
  void predict(const Values& mean, const Values& season, Values& result) const {
    result = mean + weights_[now] * season;
    if (rows_ == 0) return;
    result += weights_[last] * (past(last) - mean) + weights_[move] * past(move) +
              weights_[average] * (past(average) - mean) + weights_[last_season] * past(last_season) +
              weights_[average_season] * past(average_season);
  }

  /// Learns from the readings of a row that has not been observed yet. `miss` is the row less its forecast.
  void learn(const Values& miss, const Values& season, const Values& seen, const Precision& model) {
    constexpr double kept = 0.995;
    constexpr Index refit_every = 8;
    if (rows_ == 0) return;
    samples_.resize(channels(), terms + 1);
    samples_.leftCols(terms - 1) = past_;
    samples_.col(last) -= model.mean().matrix();
    samples_.col(average) -= model.mean().matrix();
    samples_.col(now) = season;
    samples_.col(terms) = miss.matrix() + samples_.leftCols(terms).lazyProduct(weights_);
    samples_.array().colwise() *= model.inverse_spread();
    // A miss of over a standard deviation has a bounded pull.
    samples_.array().colwise() *= seen * seen.mean() * (miss * model.inverse_spread()).abs().max(1.0).rsqrt();
    gram_ = kept * gram_ + samples_.transpose().lazyProduct(samples_);
    if (++lessons_ % refit_every == 0) refit();
  }

  void observe(const Values& row, const Values& season) {
    constexpr double least_rate = 0.15;
    const double rate = std::max(least_rate, 1 / ++rows_);
    if (rows_ > 1) past_.col(move) = row - past(last);
    past_.col(last) = row;
    past_.col(average).array() += rate * (row - past(average));
    past_.col(last_season) = season;
    past_.col(average_season).array() += rate * (season - past(average_season));
  }

  void start_over() {
    past_.setZero();
    rows_ = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("past", past_);
    archive("gram", gram_);
    archive("weights", weights_);
    archive("rows", rows_);
    archive("lessons", lessons_);
    archive.expect(past_.cols() == terms - 1, "the forecast");
  }

 private:
  enum Term : Index { last, move, average, last_season, average_season, now, terms };
  using Weights = Eigen::Matrix<double, terms, 1>;
  using Gram = Eigen::Matrix<double, terms + 1, terms + 1, Eigen::ColMajor>;

  [[nodiscard]] Eigen::Map<const Values> past(Term term) const { return {&past_(0, term), channels()}; }

  void refit() {
    constexpr double ridge = 1e-5;
    if (!(gram_(last, last) > 0)) return;
    Eigen::Matrix<double, terms, terms> system = gram_.topLeftCorner<terms, terms>();
    system.diagonal().array() += ridge * gram_(last, last);
    weights_ = system.llt().solve(gram_.col(terms).head<terms>());
    // What is learned from a steep rise must not make a long gap explode.
    weights_[move] = std::clamp(weights_[move], -1.0, 1.0);
    weights_[last] -= std::max(weights_[last] + weights_[average] - 1, 0.0);
  }

  Matrix<double> past_;  // One column per term but `now`.
  Gram gram_ = Gram::Zero();
  Weights weights_ = Weights::Unit(last);
  double rows_ = 0;
  std::uint64_t lessons_ = 0;

  Matrix<double> samples_;  // Scratch.
};

}  // namespace reprocs::detail
