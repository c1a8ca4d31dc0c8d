#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/filling/gap_regression.hpp>
#include <reprocs/monitor/filling/trace.hpp>
#include <reprocs/monitor/filling/tracker_fit.hpp>
#include <reprocs/monitor/filling/window_completion.hpp>

namespace reprocs::detail {

/// Estimates the gaps and the outliers of a stretch of rows, from both sides.
class WindowFiller {
 public:
  WindowFiller(const std::vector<Evidence>& rows, const Precision& memory, std::optional<Index> period)
      : rows_(rows), window_(completion_of(rows, memory)), regression_(window_.channels(), corner) {
    const bool easy = window_.easy();
    const int sweeps = easy ? 2 : 8;
    const int sweeps_without_season = 2 * sweeps / 3;  // A season made of poor guesses would pass their errors on.
    const int corrections = easy ? 2 : 4;
    for (int round = 0; round < sweeps + corrections; ++round) {
      for (Index t = 0; t < estimates_.cols(); ++t) window_.move_toward(t, estimates_.col(t));
      window_.fit_models();
      if (round == sweeps_without_season && !period) period = window_.find_period();
      if (round >= sweeps_without_season) window_.fit_seasons(*period);
      if (round < sweeps) {
        window_.sweep();
      } else {
        correct();
      }
    }
  }

  /// How many readings each channel has.
  [[nodiscard]] Values readings() const { return window_.seen().rowwise().sum(); }

  [[nodiscard]] const Precision& model(Index t) const { return window_.model(t); }

  /// Row `t`, with estimates at its gaps and outliers, and their standard errors.
  void read(Index t, Values& estimates, Values& errors) const {
    estimates = estimates_.col(t);
    errors = errors_.col(t);
  }

 private:
  using View = GapRegression::View;

  static constexpr double corner = 0.8;  // Of the loss.

  static WindowCompletion completion_of(const std::vector<Evidence>& rows, const Precision& memory) {
    Matrix<double> values(rows.front().values.size(), count(rows));
    Matrix<double> seen(values.rows(), values.cols());
    for (Index t = 0; t < count(rows); ++t) {
      values.col(t) = at(rows, t).values;
      seen.col(t) = trusted_entries(at(rows, t));
    }
    return {std::move(values), std::move(seen), memory};
  }

  [[nodiscard]] Index length() const { return window_.rows(); }
  [[nodiscard]] bool seen(Index i, Index t) const { return window_.seen()(i, t) > 0; }

  void correct() {
    const Index channels = window_.channels();
    shares_ = window_.seen().colwise().mean();
    for (Matrix<double>* clue : {&from_rows_, &seasons_, &season_residuals_}) clue->resize(channels, length());
    for (Index t = 0; t < length(); ++t) {
      const Precision& model = window_.model(t);
      const Values row = window_.completed().col(t);
      from_rows_.col(t) = row - leave_one_out(model, row - model.mean());
      seasons_.col(t) = window_.season(t);
      season_residuals_.col(t) = seasons_.col(t);
      if (window_.seasonal()) season_residuals_.col(t) = leave_one_out(model, seasons_.col(t));
    }
    for (Index i = 0; i < channels; ++i) train(i);
    constexpr double kept = 0.3;  // Of the earlier rounds, whose clues were poorer.
    regression_.refit(kept);
    estimates_ = window_.filled();
    errors_.setZero(channels, length());
    for (Index i = 0; i < channels; ++i) predict(i);
    ++round_;
  }

  void gather_clues(Index i) {
    clues_.resize(rows_.size());
    for (Index t = 0; t < length(); ++t) {
      const double around =
          from_rows_(i, std::max<Index>(t - 1, 0)) / 2 + from_rows_(i, std::min(t + 1, length() - 1)) / 2;
      at(clues_, t) = {from_rows_(i, t), window_.wide() ? at(rows_, t).fit[i] : around, window_.model(t).mean()[i],
                       seasons_(i, t), season_residuals_(i, t)};
    }
    // Each direction adds half of the usual errors. The first pass only gives them a start.
    UsualErrors usual;
    for (int pass = 0; pass < 3; ++pass) {
      for (Index k = 0; k < length(); ++k) {
        const Index t = pass == 1 ? length() - 1 - k : k;
        Clues& clues = at(clues_, t);
        if (pass > 0) clues.usual += usual.means / 2;
        const double value = window_.filled()(i, t);
        if (seen(i, t) && t > 0) usual.observe(value - clues.estimate, value - window_.filled()(i, t - 1));
      }
    }
  }

  /// What the rows before and after each row say of a channel. With `through_gaps` its fills count too, unless their
  /// whole row is missing.
  void follow(Index i, bool through_gaps) {
    const auto run = [&](std::vector<Trace>& traces, Index first, Index direction) {
      traces.resize(rows_.size());
      Trace running;
      for (Index t = first; t >= 0 && t < length(); t += direction) {
        at(traces, t) = running;
        if (through_gaps ? shares_[t] > 0 : seen(i, t)) {
          running.observe(at(clues_, t).signals(through_gaps ? estimates_(i, t) : window_.filled()(i, t)), t);
        }
      }
    };
    run(before_, 0, 1);
    run(after_, length() - 1, -1);
  }

  /// Pretends that each reading lies in a gap, of random length and lopsidedness. All channels get the same gaps.
  void train(Index i) {
    gather_clues(i);
    follow(i, false);
    Random random(round_);
    const Index lessons = window_.wide() ? (length() + 7) / 8 : (window_.easy() ? 1 : 3) * length();
    for (Index lesson = 0; lesson < lessons; ++lesson) {
      const Index t = (lesson * length() + random.below(length())) / lessons;
      const Index octave = Index{1} << random.below(GapRegression::octaves);
      Index back = octave - 1 + random.below(octave);
      Index ahead = back + random.below(2 * octave);
      if (random.below(2) == 0) std::swap(back, ahead);
      if (!seen(i, t)) continue;
      const Trace sides =
          between(at(before_, std::max<Index>(t - back, 0)), at(after_, std::min(t + ahead, length() - 1)), t);
      const double value = window_.filled()(i, t);
      regression_.train(View::sighted, i, t, at(clues_, t), sides, value, square(shares_[t]));
      regression_.train(View::blind, i, t, at(clues_, t), sides, value, 1);
    }
  }

  void predict(Index i) {
    if (window_.seen().row(i).isZero() || window_.seen().row(i).isOnes()) return;
    gather_clues(i);
    follow(i, false);
    for (Index t = 0; t < length(); ++t) {
      if (seen(i, t) || shares_[t] == 0) continue;
      const double lost = window_.variances()(i, t) - 1 / window_.model(t).diagonal()[i];
      store(i, t, sighted_fill(regression_, i, t, at(clues_, t), between(at(before_, t), at(after_, t), t), lost));
    }
    if ((shares_ > 0).all()) return;
    follow(i, true);
    for (Index t = 0; t < length(); ++t) {
      if (shares_[t] > 0) continue;
      store(i, t, regression_.predict(View::blind, i, t, at(clues_, t), between(at(before_, t), at(after_, t), t)));
    }
  }

  void store(Index i, Index t, const Fill& fill) {
    estimates_(i, t) = fill.value;
    errors_(i, t) = fill.error;
  }

  const std::vector<Evidence>& rows_;
  WindowCompletion window_;
  GapRegression regression_;
  std::uint64_t round_ = 0;
  Matrix<double> estimates_;
  Matrix<double> errors_;

  Values shares_;  // Of each row that was read.
  Matrix<double> from_rows_;
  Matrix<double> seasons_;
  Matrix<double> season_residuals_;

  std::vector<Clues> clues_;  // Of one channel, from here on.
  std::vector<Trace> before_;
  std::vector<Trace> after_;
};

}  // namespace reprocs::detail
