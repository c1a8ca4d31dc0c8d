#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/filling/period.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {

// A row's season is the mean of the rows at the same phase of other cycles. Each cycle counts by how much it resembles
// the present one, so a Sunday draws on Sundays, and a cycle whose phase was shifted by absent rows counts for little.

/// Four weeks of days.
inline constexpr Index season_cycles = 28;

/// How far rows have lately lain from those a fixed number of cycles away, in standard deviations.
struct CycleDistance {
  Eigen::Array2d sums = Eigen::Array2d::Zero();  ///< Over about half a cycle, and over the long run.
  Eigen::Array2d weights = Eigen::Array2d::Zero();

  /// `total` is summed over the row's readings and `seen` counts them, both as shares of the channels.
  void observe(double total, double seen, Index period) {
    constexpr double long_run = 1000;
    const Eigen::Array2d kept(1 - 1 / std::max(real(period) / 2, 1.0), 1 - 1 / long_run);
    sums = kept * sums + total;
    weights = kept * weights + seen;
  }

  [[nodiscard]] CycleDistance operator+(const CycleDistance& other) const {
    return {sums + other.sums, weights + other.weights};
  }

  /// Of the row that lies `cycles` away, of which the share `seen` was read.
  [[nodiscard]] double weight(Index cycles, double seen) const {
    constexpr double fading = 0.03;  // Per cycle.
    constexpr double least = 0.01;   // A row that was all filled is better than none.
    const double usual = (sums[1] + 1) / (weights[1] + 1);
    const double recent = (sums[0] + usual) / (weights[0] + 1);
    return (seen + least) / ((1 + fading * real(cycles)) * square(square(recent + usual + 1e-6)));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sums", sums);
    archive("weights", weights);
  }
};

/// The season of the next row of a stream, from a bounded history.
class StreamingSeason {
 public:
  StreamingSeason() = default;
  StreamingSeason(Index channels, std::optional<Index> period)
      : origin_(Values::Zero(channels)),
        history_(channels + 1, 0),
        distances_(season_cycles),
        given_(period.has_value()),
        period_(period.value_or(0)) {}

  [[nodiscard]] Index channels() const { return origin_.size(); }
  [[nodiscard]] Index period() const { return period_; }

  /// As a deviation from `mean`; 0 while there is no season.
  void predict(const Values& mean, Values& season) {
    season.setZero(channels());
    if (cycles() == 0) return;
    Eigen::Array<double, season_cycles, 1> weights = Eigen::Array<double, season_cycles, 1>::Zero();
    for (Index k = 0; k < cycles(); ++k)
      weights[k] = at(distances_, k).weight(k + 1, history_(channels(), slot(k + 1)));
    weights /= weights.sum();
    row_.setZero(channels());
    for (Index k = 0; k < cycles(); ++k) row_ += static_cast<float>(weights[k]) * earlier(k + 1);
    season = row_.cast<double>() + (origin_ - mean);
  }

  /// `seen` is 1 at the row's readings and 0 at its fills.
  void push(const Values& filled, const Values& seen, const Values& inverse_spread, bool learning) {
    if (given_ && period_ == 0) return;
    constexpr double largest = 1e30;  // Sums of these still fit a float.
    if (rows_ == 0) origin_ = filled;
    row_ = (filled - origin_).max(-largest).min(largest).cast<float>();
    const double share = seen.mean();
    if (cycles() > 0) gains_ = (seen * inverse_spread).min(largest).cast<float>();
    for (Index k = 0; k < cycles(); ++k) {
      constexpr float farthest = 10;
      at(distances_, k).observe(((row_ - earlier(k + 1)).abs() * gains_).min(farthest).mean(), share, period_);
    }
    if (rows_ == history_.cols() && rows_ < capacity()) grow();
    history_.col(slot(0)) << row_, static_cast<float>(share);
    if (++rows_ >= next_search_ && learning && !given_) search();
  }

  /// The phase of a new recording is unknown.
  void start_over() {
    history_.resize(channels() + 1, 0);
    distances_.assign(season_cycles, {});
    next_search_ = std::max(first_search, 4 * period_);
    rows_ = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("origin", origin_);
    archive("history", history_);
    archive("distances", distances_);
    archive("given", given_);
    archive("period", period_);
    archive("rows", rows_);
    archive("next_search", next_search_);
    constexpr Index most_rows = Index{1} << 56U;
    archive.expect(channels() > 0 && history_.rows() == channels() + 1 && count(distances_) == season_cycles &&
                       period_ >= 0 && period_ < most_rows && rows_ >= 0 && rows_ < most_rows &&
                       history_.cols() >= std::min(rows_, capacity()),
                   "the season");
  }

 private:
  static constexpr Index first_search = 64;

  /// At most 16 MB, unless a given period needs more.
  [[nodiscard]] Index capacity() const {
    constexpr Index most_entries = Index{1} << 22U;
    constexpr Index most_rows = 16384;
    return std::max(std::clamp<Index>(most_entries / channels(), 1, most_rows), given_ ? 4 * period_ : 0);
  }

  [[nodiscard]] Index held() const { return std::min(rows_, history_.cols()); }
  [[nodiscard]] Index cycles() const { return period_ == 0 ? 0 : std::min(season_cycles, held() / period_); }
  [[nodiscard]] Index slot(Index cycles_back) const { return (rows_ - cycles_back * period_) % history_.cols(); }
  [[nodiscard]] Eigen::Map<const Eigen::ArrayXf> earlier(Index cycles_back) const {
    return {&history_(0, slot(cycles_back)), channels()};
  }

  void grow() {
    Matrix<float> longer = Matrix<float>::Zero(channels() + 1, std::min(std::max(2 * rows_, first_search), capacity()));
    longer.leftCols(rows_) = history_;
    history_.swap(longer);
  }

  void search() {
    Values sizes = Values::Zero(channels());
    for (Index t = 0; t < held(); ++t) sizes += history_.col(t).head(channels()).array().abs().cast<double>();
    const IndexList sample = sample_of_channels(sizes);
    Matrix<double> series(count(sample), held());
    for (Index t = 0; t < held(); ++t) {
      series.col(t) = history_(sample, (rows_ - held() + t) % history_.cols()).cast<double>();
    }
    const Index period = find_period(series);
    if (period != period_) distances_.assign(season_cycles, {});
    period_ = period;
    next_search_ = rows_ + std::min(rows_ / 2, 2 * capacity());
  }

  Values origin_;          // The history is measured from it, so that an offset costs no precision.
  Matrix<float> history_;  // A ring of rows, each followed by the share of it that was read.
  std::vector<CycleDistance> distances_;
  bool given_ = false;
  Index period_ = 0;
  Index rows_ = 0;
  Index next_search_ = first_search;

  Eigen::ArrayXf row_;  // Scratch, from here on.
  Eigen::ArrayXf gains_;
};

/// The season of each row of a table, from the cycles on both sides. The table must hold two cycles.
inline Matrix<double> two_sided_seasons(const Matrix<double>& filled, const Matrix<double>& seen,
                                        const Values& inverse_spread, Index period) {
  constexpr double farthest = 10;
  const Index rows = filled.cols();
  const Values shares = seen.colwise().mean();
  Matrix<double> seasons = Matrix<double>::Zero(filled.rows(), rows);
  Values weights = Values::Zero(rows);
  Values totals(rows);
  std::vector<CycleDistance> before(static_cast<std::size_t>(rows));
  for (Index cycles = -season_cycles; cycles <= season_cycles; ++cycles) {
    const Index lag = cycles * period;
    const Index first = std::max<Index>(0, -lag);
    const Index end = cycles == 0 ? first : std::min(rows, rows - lag);
    CycleDistance running;
    for (Index t = first; t < end; ++t) {
      const auto apart = (filled.col(t) - filled.col(t + lag)).array().abs() * inverse_spread;
      totals[t] = (apart.min(farthest) * seen.col(t).array()).mean();
      at(before, t) = running;
      running.observe(totals[t], shares[t], period);
    }
    running = {};
    for (Index t = end - 1; t >= first; --t) {
      const double weight = (at(before, t) + running).weight(std::abs(cycles), shares[t + lag]);
      weights[t] += weight;
      seasons.col(t) += weight / weights[t] * (filled.col(t + lag) - seasons.col(t));
      running.observe(totals[t], shares[t], period);
    }
  }
  return seasons;
}

}  // namespace reprocs::detail
