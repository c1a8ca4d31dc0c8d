#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <sstream>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/monitor/monitor.hpp>

// Generated tables, and a monitor's parts run over whole tables. Rows are columns here, as everywhere in the library.
namespace reprocs::tables {

using Table = Matrix<double>;

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// Independent first-order autoregressions of unit variance.
inline Table wandering(Random& random, Index channels, Index rows, double persistence) {
  Table table = random.normal_matrix<double>(channels, rows);
  const double innovation = std::sqrt(1 - persistence * persistence);
  for (Index t = 1; t < rows; ++t) table.col(t) = persistence * table.col(t - 1) + innovation * table.col(t);
  return table;
}

/// Three common factors and white noise.
inline Table low_rank(Random& random, Index channels, Index rows, double noise) {
  const Table loadings = random.normal_matrix<double>(channels, 3);
  const Table signal = detail::Small::product(loadings, wandering(random, 3, rows, 0.5));
  return signal + noise * random.normal_matrix<double>(channels, rows);
}

/// As real tables are: each channel also wanders on its own.
inline Table rough(Random& random, Index channels, Index rows) {
  const Table common = low_rank(random, channels, rows, 0.1);
  return common + 0.5 * wandering(random, channels, rows, 0.95);
}

/// Blanks about `share` of the entries, in runs of up to `longest` rows.
inline Table with_outages(Random& random, Table table, double share, Index longest) {
  for (double left = share * detail::real(table.size()); left > 0;) {
    const Index length = 1 + random.below(longest);
    const Index channel = random.below(table.rows());
    table.row(channel).segment(random.below(table.cols() - length), length).setConstant(gap);
    left -= detail::real(length);
  }
  return table;
}

inline double mean_gap_error(const Table& estimate, const Table& truth, const Table& observed, Index first_row = 200) {
  const Index rows = truth.cols() - first_row;
  const auto gaps = observed.rightCols(rows).array().isNaN();
  return gaps.select((estimate - truth).rightCols(rows).array().abs(), 0).sum() / detail::real(gaps.count());
}

inline Table last_values(Table table) {
  table.col(0) = table.col(0).array().isNaN().select(0, table.col(0));
  for (Index t = 1; t < table.cols(); ++t)
    table.col(t) = table.col(t).array().isNaN().select(table.col(t - 1), table.col(t));
  return table;
}

/// A table with a step for each row.
struct Tracked {
  Table table;
  std::vector<Step<double>> steps;

  [[nodiscard]] Index channels() const { return table.rows(); }

  [[nodiscard]] Table fit() const {
    Table result(channels(), table.cols());
    for (Index t = 0; t < table.cols(); ++t) result.col(t) = detail::at(steps, t).low_rank;
    return result;
  }

  template <class Visit>
  void each(Visit visit, Index first = 0, Index end = -1) const {
    for (Index t = first; t < (end < 0 ? table.cols() : end); ++t) visit(table.col(t), detail::at(steps, t));
  }
};

inline Tracked tracked(const Table& table) {
  Tracked result{table, {}};
  Adaptive<double> tracker(table.rows());
  HoldBack feed(tracker);
  const auto keep = [&result](const VectorView<double>&, const Step<double>& step) { result.steps.push_back(step); };
  feed.push(table, keep);
  feed.finish(keep);
  return result;
}

/// The steps of a tracker that knows `truth`, and flags whatever lies beyond `threshold` of it.
inline Tracked with_oracle(const Table& table, const Table& truth, double threshold) {
  Tracked result{table, {}};
  for (Index t = 0; t < table.cols(); ++t) {
    Step<double>& step = result.steps.emplace_back();
    step.low_rank = truth.col(t);
    step.status = Status::ok;
    step.frame = t;
    for (Index i = 0; i < table.rows(); ++i) {
      if (std::abs(table(i, t) - truth(i, t)) > threshold) step.support.push_back(i);
    }
  }
  return result;
}

/// The steps of a tracker that never finishes warming up.
inline Tracked untracked(const Table& table) {
  Step<double> step;
  step.low_rank.setZero(table.rows());
  return {table, std::vector(static_cast<std::size_t>(table.cols()), step)};
}

/// Calls visit(evidence) for each row.
template <class Visit>
void each_evidence(const Tracked& input, Visit visit) {
  detail::Evidence row;
  for (Index t = 0; t < input.table.cols(); ++t) {
    Step<double> step = detail::at(input.steps, t);
    detail::select(
        input.channels(), [&](Index i) { return is_missing(input.table(i, t)); }, step.missing);
    row.read<double>(input.table.col(t), step, input.channels());
    row.row = t;
    visit(row);
  }
}

struct Fills {
  Table values;
  Table errors;
};

inline Fills fills_of(const Tracked& input, bool offline, std::optional<Index> period = {}) {
  detail::Analysis analysis(input.channels(), {.period = period, .scores = false});
  Fills result{Table::Constant(input.channels(), input.table.cols(), gap), input.table};
  const detail::FillSink keep = [&result](const auto& row, const auto& estimates, const auto& errors) {
    result.values.col(row.row) = (row.entries.array() == Entry::missing).select(estimates, row.values);
    result.errors.col(row.row) = errors;
  };
  each_evidence(input, [&](const detail::Evidence& row) {
    detail::Verdict verdict;
    analysis.push(row, !offline, verdict);
    offline ? analysis.push_offline(row, keep) : keep(row, verdict.estimates, verdict.errors);
  });
  analysis.finish_offline(keep);
  return result;
}

struct Watched {
  Vector<double> scores;
  std::vector<Event> events;
};

inline Watched watched(const Tracked& input, MonitorOptions options = {}) {
  options.fills = false;
  detail::Analysis analysis(input.channels(), options);
  Watched result{Vector<double>(input.table.cols()), {}};
  each_evidence(input, [&](const detail::Evidence& row) {
    detail::Verdict verdict;
    analysis.push(row, false, verdict);
    result.scores[row.row] = verdict.score;
    result.events.insert(result.events.end(), verdict.events.begin(), verdict.events.end());
  });
  std::vector<Event> held;
  analysis.finish(held);
  result.events.insert(result.events.end(), held.begin(), held.end());
  return result;
}

inline Vector<double> scores(const Tracked& input) { return watched(input).scores; }

inline std::vector<Event> events(const Tracked& input, const MonitorOptions& options = {}) {
  return watched(input, options).events;
}

template <class Object>
std::string bytes_of(const Object& object) {
  std::ostringstream stream;
  save(object, stream);
  return stream.str();
}

}  // namespace reprocs::tables
