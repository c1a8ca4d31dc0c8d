#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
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
  double seen = 1;   ///< The share of the row that the estimate rests on.
};

/// Corrects an estimate by the channel's own trace, with a regression for each channel and each octave of the gap's
/// age. Any observed value can train any of them, paired with a trace from that long before, so the weights are right
/// before the first real gap comes.
class AgeRegressions {
 public:
  static constexpr Index octaves = 7;

  AgeRegressions() = default;
  explicit AgeRegressions(Index channels) : cells_(static_cast<std::size_t>(channels * octaves)) {}

  [[nodiscard]] Index channels() const { return count(cells_) / octaves; }

  [[nodiscard]] double correction(const Query& query, const Trace& trace) const {
    return at(cells_, position(query, trace)).weights.dot(terms(query, trace, 0).head<features>());
  }

  /// The mean absolute error so far, in units of `query.error`; it starts at 1.
  [[nodiscard]] double mean_miss(const Query& query, const Trace& trace) const {
    const Cell& cell = at(cells_, position(query, trace));
    return (cell.misses + 4) / (cell.samples + 4);
  }

  /// One step of reweighted least squares toward the least absolute error.
  void train(const Query& query, const Trace& trace, double value, double weight) {
    if (trace.samples == 0 || query.error == 0) return;
    Cell& cell = at(cells_, position(query, trace));
    const Terms sample = terms(query, trace, value) * (1 / query.error);
    const double miss = std::abs(sample[features] - cell.weights.dot(sample.head<features>()));
    // The last bound keeps any one sample from deciding the fit.
    const double doubt = std::max({miss, 0.3, sample.squaredNorm() / 160});
    const Terms weighted = weight / doubt * sample;
    for (int j = 0; j <= features; ++j) cell.gram.col(j) += sample[j] * weighted;
    cell.samples += weight;
    cell.misses += weight * std::min(miss, 10.0);
  }

  /// Solves the regressions, each drawn toward the average of all channels. Then keeps `kept` of what it has seen.
  void refit(double kept) {
    constexpr double pooled_samples = 40;
    for (Index octave = 0; octave < octaves; ++octave) {
      const std::span cells(&at(cells_, octave * channels()), static_cast<std::size_t>(channels()));
      Cell pool;
      for (const Cell& cell : cells) {
        pool.gram += cell.gram;
        pool.samples += cell.samples;
      }
      if (pool.samples < 4 * features) continue;
      pool.gram *= std::min(pooled_samples / pool.samples, 1.0);
      for (Cell& cell : cells) cell.solve(pool.gram, kept);
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("cells", cells_);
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
    double misses = 0;

    void solve(const Gram& prior, double kept) {
      const Gram total = gram + prior;
      Eigen::Matrix<double, features, features> system = total.topLeftCorner<features, features>();
      system.diagonal().array() = system.diagonal().array() * (1 + 1e-6) + 1e-2;
      weights = system.llt().solve(total.col(features).head<features>());
      gram *= kept;
      samples *= kept;
      misses *= kept;
    }

    template <class Archive>
    void serialize(Archive& archive) {
      archive("gram", gram);
      archive("weights", weights);
      archive("samples", samples);
      archive("misses", misses);
    }
  };

  /// The features, then the target. All are differences, so a channel's offset cancels.
  static Terms terms(const Query& query, const Trace& trace, double value) {
    const Eigen::Array3d& residuals = trace.residuals;
    const Eigen::Array3d& values = trace.values;
    const double base = query.estimate;
    return {residuals[0],     residuals[1],     residuals[2],      values[0] - base,
            values[1] - base, values[2] - base, query.mean - base, value - base};
  }

  /// A row trains the same octave of every channel, so those lie together.
  [[nodiscard]] Index position(const Query& query, const Trace& trace) const {
    const auto age =
        static_cast<std::uint64_t>(std::clamp(std::abs(real(query.row) - trace.row), 1.0, real(1 << (octaves - 1))));
    return (static_cast<Index>(std::bit_width(age)) - 1) * channels() + query.channel;
  }

  std::vector<Cell> cells_;
};

/// The second stage of filling. One set of regressions corrects the cross-section's estimate. The other starts from
/// the channel's last value, and takes over when the whole row is missing, or where it has done clearly better.
class CarryOver {
 public:
  static constexpr Index octaves = AgeRegressions::octaves;

  CarryOver() = default;
  explicit CarryOver(Index channels) : sighted_(channels), blind_(channels) {}

  [[nodiscard]] Index channels() const { return sighted_.channels(); }

  [[nodiscard]] double predict(const Query& query, const Trace& trace) const {
    if (trace.samples == 0) return query.estimate;
    if (blind_.mean_miss(query, trace) < 0.9 * sighted_.mean_miss(query, trace)) return forecast(query, trace);
    // Weights learned in a rougher spell must not spoil an estimate that has since become good.
    const double limit = 2 * trace.residuals.abs().maxCoeff() + 8 * query.error;
    return query.estimate + std::clamp(sighted_.correction(query, trace), -limit, limit);
  }

  /// From the channel's trace alone.
  [[nodiscard]] double forecast(const Query& query, const Trace& trace) const {
    return trace.samples == 0 ? query.estimate : trace.values[0] + blind_.correction(blinded(query, trace), trace);
  }

  void train(const Query& query, const Trace& trace, double value) {
    sighted_.train(query, trace, value, square(query.seen));
  }

  void train_blind(const Query& query, const Trace& trace, double value) {
    blind_.train(blinded(query, trace), trace, value, 1);
  }

  void refit(double kept) {
    sighted_.refit(kept);
    blind_.refit(kept);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sighted", sighted_);
    archive("blind", blind_);
    archive.expect(blind_.channels() == channels(), "the filling weights");
  }

 private:
  static Query blinded(Query query, const Trace& trace) {
    query.estimate = trace.values[0];
    return query;
  }

  AgeRegressions sighted_;
  AgeRegressions blind_;
};

}  // namespace reprocs::detail
