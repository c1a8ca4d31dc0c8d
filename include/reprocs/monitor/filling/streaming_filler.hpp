#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/filling/channel_range.hpp>
#include <reprocs/monitor/filling/completion.hpp>
#include <reprocs/monitor/filling/fill_model.hpp>
#include <reprocs/monitor/filling/forecast.hpp>
#include <reprocs/monitor/filling/gap_regression.hpp>
#include <reprocs/monitor/filling/season.hpp>
#include <reprocs/monitor/filling/trace.hpp>
#include <reprocs/monitor/filling/tracker_fit.hpp>
#include <reprocs/monitor/model/covariance.hpp>
#include <reprocs/monitor/model/loops.hpp>
#include <reprocs/monitor/model/precision.hpp>
#include <reprocs/monitor/options.hpp>

namespace reprocs::detail {

/// Fills the gaps of each row as it arrives, from the rest of the row, the past and the season.
class StreamingFiller {
 public:
  StreamingFiller() = default;
  StreamingFiller(Index channels, const MonitorOptions& options)
      : model_(channels),
        season_(channels, options.period),
        forecast_(channels),
        regression_(channels, corner),
        channels_(static_cast<std::size_t>(channels)),
        earlier_(GapRegression::octaves, std::vector<Trace>(channels_.size())),
        last_estimates_(Values::Zero(channels)) {}

  [[nodiscard]] Index channels() const { return count(channels_); }
  /// The season's length in rows, or 0.
  [[nodiscard]] Index period() const { return season_.period(); }

  /// Writes `estimates` and `errors` at the row's gaps and outliers. `level` must not have learned the row yet.
  void push(const Evidence& row, const Covariance& level, Values& estimates, Values& errors) {
    model_.refresh(level, row.frozen);
    seen_ = trusted_entries(row);
    gather_clues(row);
    estimates = row.values;
    errors.setZero(channels());
    if (!(seen_ > 0).all()) fill(row, level.counts(), estimates, errors);
    if (!row.frozen) learn(row);
    follow(row, estimates);
    ++rows_;
  }

  void start_over() {
    season_.start_over();
    forecast_.start_over();
    for (Channel& channel : channels_) channel.read = channel.filled = {};
    for (std::vector<Trace>& traces : earlier_) traces.assign(channels_.size(), {});
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("model", model_);
    archive("season", season_);
    archive("forecast", forecast_);
    archive("regression", regression_);
    archive("channels", channels_);
    archive("earlier", earlier_);
    archive("last_estimates", last_estimates_);
    archive("rows", rows_);
    archive("last_refit", last_refit_);
    const Index size = channels();
    archive.expect(model_.channels() == size && season_.channels() == size && forecast_.channels() == size &&
                       regression_.serves(size) && last_estimates_.size() == size &&
                       count(earlier_) == GapRegression::octaves && last_refit_ >= 0 && last_refit_ <= rows_ &&
                       rows_ < Index{1} << 56U,
                   "the gap filler");
    for (const std::vector<Trace>& traces : earlier_) archive.expect(count(traces) == size, "the gap filler's traces");
  }

 private:
  using View = GapRegression::View;

  /// Of the loss. It is nearly the absolute error, as a stream is trained on the large errors of its young model.
  static constexpr double corner = 0.3;
  static constexpr Sampling dense_sampling{2000, 0.5};
  static constexpr Sampling wide_sampling{24, 1.0 / 32};
  static constexpr double few_readings = 64;  // A model with fewer is young.

  struct Channel {
    Trace read;    ///< Of its readings.
    Trace filled;  ///< Of its readings and its fills, in the rows that had any reading.
    UsualErrors usual;
    ChannelRange range;

    template <class Archive>
    void serialize(Archive& archive) {
      archive("read", read);
      archive("filled", filled);
      archive("usual", usual);
      archive("range", range);
    }
  };

  [[nodiscard]] bool wide() const { return channels() > Correlation::widest_dense; }

  [[nodiscard]] const Precision& model() const { return model_.precision(); }

  void gather_clues(const Evidence& row) {
    season_.predict(model().mean(), seasons_);
    forecast_.predict(model().mean(), seasons_, forecasts_);
    completion_.complete(model(), row.values, seen_, forecasts_);
    completion_.estimates(model(), estimates_);
    season_residuals_ = period() > 0 ? leave_one_out(model(), seasons_) : seasons_;
    if (wide()) last_estimates_ = row.fit;
  }

  [[nodiscard]] Clues clues(Index i) const {
    const UsualErrors& usual = at(channels_, i).usual;
    return {estimates_[i], last_estimates_[i], model().mean()[i], seasons_[i], season_residuals_[i], usual.means};
  }

  [[nodiscard]] Fill estimate(Index i) const {
    const Channel& channel = at(channels_, i);
    if (channel.read.empty()) return {completion_.row[i], model().spread()[i] * std::sqrt(completion_.variances[i])};
    if (completion_.blind() || model().spread()[i] == 0) {
      return regression_.predict(View::blind, i, rows_, clues(i), channel.filled);
    }
    return sighted_fill(regression_, i, rows_, clues(i), channel.read,
                        completion_.variances[i] - 1 / model().diagonal()[i]);
  }

  /// A row of zeros is fitted exactly even by a tracker that is wrong about one channel, so the model must concur.
  [[nodiscard]] bool agrees(const Evidence& row, Index i) const {
    constexpr double of_spread = 0.25;
    constexpr double usual_errors = 5;
    const double tolerance = of_spread * model().spread()[i] + usual_errors * at(channels_, i).usual.means[0];
    return std::abs(row.fit[i] - estimates_[i]) <= tolerance;
  }

  void fill(const Evidence& row, const Values& counts, Values& estimates, Values& errors) {
    const bool exact = fits_exactly(row, model());
    // The tracker has seen its whole warm-up, so at first it knows more than the model does.
    const bool young = counts.maxCoeff() < few_readings && row.has_fit && row.rank > 0;
    UnseenGuess guess(row);
    for (const Index i : completion_.gaps) {
      if (seen_[i] > 0) continue;
      const Channel& channel = at(channels_, i);
      if (exact && !channel.range.empty() && predictable(model(), i) && (young || agrees(row, i))) {
        estimates[i] = completion_.row[i] = channel.range.round_off(row.fit[i]);
        continue;
      }
      Fill fill = channel.range.empty() ? guess(i) : estimate(i);
      if (young && !channel.range.empty()) fill.value = row.fit[i];
      const double age = real(rows_) - channel.read.row;
      estimates[i] = channel.range.confine(fill.value, age);
      errors[i] = fill.error;
      // The completion is the next row's past and is learned, so a wild one would feed on itself.
      completion_.row[i] = completion_.blind() ? estimates[i] : channel.range.confine(completion_.row[i], age);
    }
  }

  /// Trains on a random share of the rows, which falls as the stream grows. A wide table's rows teach more each.
  void learn(const Evidence& row) {
    const double share = (wide() ? wide_sampling : dense_sampling).share(real(rows_));
    Random random(static_cast<std::uint64_t>(rows_));
    if (random.uniform() >= share || completion_.blind()) return;
    const Index turn = random.below(4);
    if (turn == 0) forecast_.learn(completion_.row - forecasts_, seasons_, seen_, model());
    if (turn == 1) model_.tune(completion_.row, seen_);
    rehearse(row, View::blind, random.below(GapRegression::octaves + 1));
    rehearse(row, View::sighted, random.below(GapRegression::octaves + 1));
    // Refits grow rarer, and the memory longer, as the stream does.
    constexpr Index longest = 512;
    constexpr double memory = 8000;
    constexpr Index shortest = 16;
    const Index since = rows_ - last_refit_;
    if (since < std::clamp<Index>(rows_ / 8, shortest, longest)) return;
    regression_.refit(std::max(0.0, 1 - real(since) / std::min(memory, real(rows_) / 2 + 32)));
    regression_.discount_overfit();
    last_refit_ = rows_;
  }

  /// Pretends that the row's readings lie in gaps. `choice` picks the gaps' age.
  void rehearse(const Evidence& row, View view, Index choice) {
    const double weight = view == View::blind ? 1 : square(seen_.mean());
    for (Index i = 0; i < channels(); ++i) {
      if (seen_[i] == 0 || model().spread()[i] == 0) continue;
      const Trace& trace = choice == 0 ? at(channels_, i).read : at(at(earlier_, choice - 1), i);
      regression_.train(view, i, rows_, clues(i), trace, row.values[i], weight);
    }
  }

  void follow(const Evidence& row, const Values& estimates) {
    // Copy k is renewed once in 2^(k+1) rows, at a row of its own.
    const auto copy = static_cast<Index>(std::countr_one(static_cast<std::uint64_t>(rows_)));
    for (Index i = 0; i < channels(); ++i) {
      Channel& channel = at(channels_, i);
      Clues known = clues(i);
      if (model().spread()[i] == 0) known.estimate = channel.filled.empty() ? estimates[i] : channel.filled.last();
      const Eigen::Array4d signals = known.signals(estimates[i]);
      if (seen_[i] > 0) {
        channel.range.observe(row.values[i]);
        if (!channel.read.empty() && channel.range.width() > 0) {
          channel.usual.observe(signals[1], row.values[i] - channel.filled.last());
        }
        channel.read.observe(signals, rows_);
      }
      if (seen_[i] > 0 || (!completion_.blind() && !channel.read.empty())) channel.filled.observe(signals, rows_);
      if (copy < GapRegression::octaves) at(at(earlier_, copy), i) = channel.read;
    }
    forecast_.observe(completion_.row, seasons_);
    filled_ = (seen_ > 0).select(row.values, completion_.row);
    if (!row.frozen) model_.learn(filled_, seen_, completion_);
    season_.push(filled_, seen_, model().inverse_spread(), !row.frozen);
    last_estimates_ = estimates_;
  }

  FillModel model_;
  StreamingSeason season_;
  Forecast forecast_;
  GapRegression regression_;
  std::vector<Channel> channels_;
  std::vector<std::vector<Trace>> earlier_;  // Copies of the channels' traces, up to 2, 4, 8, ... rows old.
  Values last_estimates_;
  Index rows_ = 0;
  Index last_refit_ = 0;

  Completion completion_;  // Scratch, from here on.
  Values seen_;
  Values seasons_;
  Values season_residuals_;
  Values forecasts_;
  Values filled_;
  Values estimates_;
};

}  // namespace reprocs::detail
