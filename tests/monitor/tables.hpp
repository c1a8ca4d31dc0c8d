#pragma once

#include <cmath>
#include <limits>
#include <sstream>
#include <vector>

#include <reprocs/core/random.hpp>
#include <reprocs/instances.hpp>
#include <reprocs/monitor/monitor.hpp>

// Generated tables, and the add-ons run over whole tables. Rows are columns here, as everywhere in the library.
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

inline Table filled_online(const Tracked& input) {
  GapFiller<double> filler(input.channels());
  Table result(input.channels(), input.table.cols());
  Index row = 0;
  input.each([&](const auto& frame, const auto& step) { result.col(row++) = filler.push(frame, step); });
  return result;
}

inline Table filled_offline(const Tracked& input) {
  OfflineGapFiller<double> filler(input.channels());
  Table result = Table::Constant(input.channels(), input.table.cols(), gap);
  Index row = 0;
  const auto keep = [&](const Vector<double>& filled) { result.col(row++) = filled; };
  input.each([&](const auto& frame, const auto& step) { filler.push(frame, step, keep); });
  filler.finish(keep);
  return result;
}

inline Vector<double> scores(const Tracked& input) {
  AnomalyScorer<double> scorer(input.channels());
  Vector<double> result(input.table.cols());
  Index row = 0;
  input.each([&](const auto& frame, const auto& step) { result[row++] = scorer.push(frame, step); });
  return result;
}

inline std::vector<Event> events(const Tracked& input, const EventOptions& options = {}) {
  EventDetector<double> detector(input.channels(), options);
  std::vector<Event> result;
  const auto keep = [&result](const std::vector<Event>& due) { result.insert(result.end(), due.begin(), due.end()); };
  input.each([&](const auto& frame, const auto& step) { keep(detector.push(frame, step)); });
  keep(detector.finish());
  return result;
}

template <class Object>
std::string bytes_of(const Object& object) {
  std::ostringstream stream;
  save(object, stream);
  return stream.str();
}

}  // namespace reprocs::tables
