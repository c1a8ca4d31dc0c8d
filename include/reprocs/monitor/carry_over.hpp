#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <Eigen/Cholesky>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/trace.hpp>

namespace reprocs::detail {

/// An entry to be estimated.
struct Query {
  Index channel = 0;
  Index row = 0;
  double estimate = 0;  ///< From the cross-section.
  double mean = 0;
  double error = 0;  ///< The cross-section's usual absolute error on this channel.
};

/// The second stage of filling: corrects a cross-section estimate by the channel's own trace. There is a regression
/// for each channel and each octave of the gap's age. Any observed value can train any of them, paired with a trace
/// from that long before, so the weights are right before the first real gap comes.
class CarryOver {
 public:
  static constexpr Index octaves = 7;

  CarryOver() = default;
  explicit CarryOver(Index channels) : cells_(static_cast<std::size_t>(channels * octaves)) {}

  [[nodiscard]] Index channels() const { return count(cells_) / octaves; }

  [[nodiscard]] double predict(const Query& query, const Trace& trace) const {
    if (trace.samples == 0) return query.estimate;
    const double correction = at(cells_, position(query, trace)).weights.dot(terms(query, trace, 0).head<features>());
    // Weights learned in a rougher spell must not spoil an estimate that has since become good.
    const double limit = 2 * trace.residuals.abs().maxCoeff() + 8 * query.error;
    return query.estimate + std::clamp(correction, -limit, limit);
  }

  /// One step of reweighted least squares toward the least absolute error.
  void train(const Query& query, const Trace& trace, double value, double weight) {
    if (trace.samples == 0 || query.error == 0) return;
    Cell& cell = at(cells_, position(query, trace));
    const Terms sample = terms(query, trace, value) * (1 / query.error);
    const double miss = std::abs(sample[features] - cell.weights.dot(sample.head<features>()));
    // The last bound keeps any one sample from deciding the fit.
    const double doubt = std::max({miss, 0.3, sample.squaredNorm() / 160});
    cell.gram.noalias() += (weight / doubt * sample) * sample.transpose();
    cell.samples += weight;
  }

  /// Solves the regressions, each drawn toward the average of all channels. Then keeps `kept` of what it has seen.
  void refit(double kept) {
    constexpr double pooled_samples = 100;
    for (Index octave = 0; octave < octaves; ++octave) {
      Cell pool;
      for (Index i = octave; i < count(cells_); i += octaves) {
        pool.gram += at(cells_, i).gram;
        pool.samples += at(cells_, i).samples;
      }
      if (pool.samples < 4 * features) continue;
      pool.gram *= std::min(pooled_samples / pool.samples, 1.0);
      for (Index i = octave; i < count(cells_); i += octaves) at(cells_, i).solve(pool.gram, kept);
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(cells_);
    archive.expect(count(cells_) % octaves == 0, "the filling weights");
  }

 private:
  static constexpr int features = 7;
  using Terms = Eigen::Matrix<double, features + 1, 1>;
  using Gram = Eigen::Matrix<double, features + 1, features + 1>;
  using Weights = Eigen::Matrix<double, features, 1>;

  struct Cell {
    Gram gram = Gram::Zero();
    Weights weights = Weights::Zero();
    double samples = 0;

    void solve(const Gram& prior, double kept) {
      const Gram total = gram + prior;
      Eigen::Matrix<double, features, features> system = total.topLeftCorner<features, features>();
      system.diagonal().array() = system.diagonal().array() * (1 + 1e-6) + 1e-2;
      weights = system.llt().solve(total.col(features).head<features>());
      gram *= kept;
      samples *= kept;
    }

    template <class Archive>
    void serialize(Archive& archive) {
      archive(gram, weights, samples);
    }
  };

  /// The features, then the target. All are differences, so a channel's offset cancels.
  static Terms terms(const Query& query, const Trace& trace, double value) {
    Terms result;
    result.head<3>() = trace.residuals;
    result.segment<3>(3) = trace.values - query.estimate;
    result[6] = query.mean - query.estimate;
    result[features] = value - query.estimate;
    return result;
  }

  static Index position(const Query& query, const Trace& trace) {
    const Index octave = std::ilogb(std::abs(real(query.row) - trace.row));
    return query.channel * octaves + std::clamp<Index>(octave, 0, octaves - 1);
  }

  std::vector<Cell> cells_;
};

}  // namespace reprocs::detail
