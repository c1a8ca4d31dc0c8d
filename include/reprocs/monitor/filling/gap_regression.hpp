#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/filling/trace.hpp>
#include <reprocs/monitor/model/correlation.hpp>

namespace reprocs::detail {

struct Fill {
  double value = 0;
  double error = 0;  ///< The standard error.
};

/// Weighs an entry's clues and its channel's trace, with one regression for each channel and each octave of the gap's
/// age. Any reading can train any of them, paired with a trace from that long before. So the weights are right before
/// the first real gap comes, and the errors met in training are those of fills.
class GapRegression {
 public:
  static constexpr Index octaves = 7;

  /// A sighted regression corrects the estimate from the rest of the row. A blind one, for rows with no readings,
  /// corrects the last value.
  enum class View : std::uint8_t { sighted, blind };

  GapRegression() = default;
  /// The channels of a wide table share their regressions, which keeps time and memory small. `corner` is that of
  /// Huber's loss, in mean absolute errors.
  GapRegression(Index channels, double corner)
      : cells_(static_cast<std::size_t>(2 * octaves * (channels <= Correlation::widest_dense ? channels : 1))),
        corner_(corner) {}

  [[nodiscard]] bool serves(Index channels) const {
    return count(cells_) == 2 * octaves * (channels <= Correlation::widest_dense ? channels : 1);
  }

  /// The trace must not be empty.
  [[nodiscard]] Fill predict(View view, Index channel, Index row, const Clues& clues, const Trace& trace) const {
    const Cell& cell = at(cells_, position(view, channel, row, trace));
    const double base = view == View::blind ? trace.last() : clues.estimate;
    const double move = base - trace.last() + cell.weights.cast<double>().dot(terms(view, clues, trace, base));
    return {trace.last() + cell.trust[resting(view, clues, trace) ? 1 : 0] * move,
            unit(view, clues) * std::sqrt(cell.mean_square())};
  }

  /// One step of reweighted least squares toward Huber's loss.
  void train(View view, Index channel, Index row, const Clues& clues, const Trace& trace, double value, double weight) {
    constexpr double most_leverage = 160;  // No one sample may decide the fit.
    constexpr double farthest = 10;        // In mean absolute errors.
    constexpr double largest = 1e12;       // Its square must fit a float.
    if (trace.empty() || !(unit(view, clues) > 0)) return;
    Cell& cell = at(cells_, position(view, channel, row, trace));
    const Terms sample =
        (terms(view, clues, trace, value) * (1 / unit(view, clues))).cwiseMax(-largest).cwiseMin(largest).cast<float>();
    const double correction = cell.weights.dot(sample);
    const double miss = std::abs(sample[target] - correction);
    const double doubt = std::max({miss, corner_ * cell.usual_miss, sample.squaredNorm() / most_leverage});
    const Terms weighted = static_cast<float>(weight / doubt) * sample;
    for (Index j = 0; j < size; ++j) cell.gram.col(j) += sample[j] * weighted;
    const double move = sample[0] + correction;
    cell.moves.col(resting(view, clues, trace) ? 1 : 0) +=
        weight / doubt * move * Eigen::Array2d(sample[0] + sample[target], move);
    const double counted = std::min(miss, farthest * cell.usual_miss);
    cell.misses += weight * Eigen::Array3d(1, counted, square(counted));
  }

  /// Solves the regressions, each drawn toward the average of all channels. Then keeps `kept` of what it has seen.
  void refit(double kept) {
    for (Index first = 0; first < count(cells_); first += width()) {
      const std::span cells(&at(cells_, first), static_cast<std::size_t>(width()));
      Gram pool = Gram::Zero();
      double samples = 0;
      for (const Cell& cell : cells) {
        pool += cell.gram;
        samples += cell.misses[0];
      }
      if (samples < 2 * size) continue;
      pool *= static_cast<float>(std::min(50 / samples, 1.0));
      for (Cell& cell : cells) cell.solve(pool, kept);
    }
  }

  /// Shrinks each predicted move from the last value by the held-out slope of true moves on predicted. Over a long gap
  /// in a random walk, the regression sees patterns that are chance.
  void discount_overfit() {
    // The share of the predicted moves that came true is itself noisy, so it is rounded off at both ends.
    constexpr double none = 0.3;
    constexpr double all = 0.9;
    for (Cell& cell : cells_) {
      for (const Index k : {0, 1}) {
        if (!(cell.moves(1, k) > 0)) continue;
        cell.trust[k] = std::clamp((cell.moves(0, k) / cell.moves(1, k) - none) / (all - none), 0.0, 1.0);
      }
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("cells", cells_);
  }

 private:
  static constexpr double pooled_samples = 50;  // What the average of all channels counts for.
  static constexpr int size = 16;
  static constexpr int target = size - 1;
  static constexpr std::array<Index, 4> season_terms{2, 3, 6, 7};
  using Terms = Eigen::Matrix<float, size, 1>;
  using Gram = Eigen::Matrix<float, size, size, Eigen::ColMajor>;

  struct Cell {
    Gram gram = Gram::Zero();
    Terms weights = Terms::Zero();                   ///< 0 at the target.
    Eigen::Array3d misses = Eigen::Array3d::Zero();  ///< Their count, their sum and the sum of their squares.
    double usual_miss = 1;                           ///< Their mean at the last refit.
    /// The sums that regress the true move from the last value on the predicted one, and the share of it that is made.
    /// The second of each is for a channel that was resting, which may well stay so.
    Eigen::Array<double, 2, 2, Eigen::ColMajor> moves = decltype(moves)::Zero();
    Eigen::Array2d trust = Eigen::Array2d::Ones();

    /// Before any training, a miss is taken to be one unit.
    static constexpr double prior_samples = 4;
    [[nodiscard]] double mean_square() const { return (misses[2] + 2 * prior_samples) / (misses[0] + prior_samples); }

    void solve(const Gram& prior, double kept) {
      if (weights.isZero(0)) moves.setZero();  // Those were the untrained estimate's.
      // Neighbouring samples say much the same, so a young regression is shrunk far more than their number suggests.
      constexpr double shrinking_samples = 1;
      constexpr double least_shrinking = 1e-3;  // Far above rounding.
      constexpr double season_shrinking = 8;    // More, since a season whose phase keeps slipping is mostly noise.
      constexpr float ridge = 0.1F;             // For a term that is always 0.
      const double shrinking = least_shrinking + shrinking_samples / (misses[0] + pooled_samples);
      Gram system = gram + prior;
      for (const Index k : season_terms) system(k, k) *= static_cast<float>(1 + season_shrinking * shrinking);
      system.diagonal().array() = system.diagonal().array() * static_cast<float>(1 + shrinking) + ridge;
      // Gauss-Jordan elimination on whole columns, which at this size is several times as fast as a factorisation.
      for (Index k = 0; k < target; ++k) {
        Terms pivot = system.col(k) / system(k, k);
        pivot[k] = 0;
        for (Index j = k + 1; j < size; ++j) system.col(j) -= float{system(k, j)} * pivot;
      }
      weights.head<target>() = system.col(target).cwiseQuotient(system.diagonal()).head<target>();
      gram *= static_cast<float>(kept);
      usual_miss = (misses[1] + prior_samples) / (misses[0] + prior_samples);
      misses *= kept;
      moves *= kept;
    }

    template <class Archive>
    void serialize(Archive& archive) {
      archive("gram", gram);
      archive("weights", weights);
      archive("misses", misses);
      archive("usual_miss", usual_miss);
      archive("moves", moves);
      archive("trust", trust);
    }
  };

  /// Whether the last two readings were equal, and the rest of the row has given no cause to move since.
  static bool resting(View view, const Clues& clues, const Trace& trace) {
    const double last_estimate = trace.last() - trace.averages(1, 0);
    return trace.slope == 0 && trace.readings > 1 &&
           (view == View::blind || std::abs(clues.estimate - last_estimate) <= 2 * unit(view, clues));
  }

  static double unit(View view, const Clues& clues) { return clues.usual[view == View::blind ? 1 : 0]; }

  /// The features, then the target. All are differences, so a channel's offset cancels. The constant lets a skewed
  /// channel be filled with its median.
  static Eigen::Matrix<double, size, 1> terms(View view, const Clues& clues, const Trace& trace, double value) {
    const bool blind = view == View::blind;
    const double base = blind ? trace.last() : clues.estimate;
    const Eigen::Array4d now(base, 0, clues.season_residual, clues.season);
    Eigen::Matrix<double, size, 1> result;
    for (Index k = 0; k < 3; ++k) result.segment<4>(4 * k) = now - trace.averages.col(k);
    // Terms that say little give way: the season's residuals in a blind view, and else the season's long averages.
    if (blind) result[2] = result[6] = 0;
    result[10] = trace.slope;
    if (!blind) result[11] = std::abs(clues.mean - base);
    result.tail<4>() << clues.mean - base, blind ? clues.season : clues.second_estimate - base, unit(view, clues),
        value - base;
    return result;
  }

  [[nodiscard]] Index width() const { return count(cells_) / (2 * octaves); }

  /// A row trains the same octave of every channel, so those lie together.
  [[nodiscard]] Index position(View view, Index channel, Index row, const Trace& trace) const {
    constexpr double oldest = 1 << (octaves - 1);
    const double age = std::abs(real(row) - trace.row);
    const auto octave =
        static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(age < oldest ? age : oldest) >> 1U));
    return ((view == View::blind ? octaves : 0) + octave) * width() + (width() > 1 ? channel : 0);
  }

  std::vector<Cell> cells_;
  double corner_ = 1;
};

/// The sighted regression was trained with the rest of the row at hand. `lost` is the share of the channel's variance
/// that only the row's other gaps would have explained, and the fill and its error lean toward the blind one's by it.
inline Fill sighted_fill(const GapRegression& regression, Index channel, Index row, const Clues& clues,
                         const Trace& trace, double lost) {
  const Fill sighted = regression.predict(GapRegression::View::sighted, channel, row, clues, trace);
  if (!(lost > 0)) return sighted;
  const Fill blind = regression.predict(GapRegression::View::blind, channel, row, clues, trace);
  return {sighted.value + lost / (1 + lost) * (blind.value - sighted.value),
          std::hypot(sighted.error, std::sqrt(std::min(lost, 1.0)) * blind.error)};
}

}  // namespace reprocs::detail
