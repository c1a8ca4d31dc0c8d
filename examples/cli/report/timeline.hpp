#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <reprocs/core/types.hpp>

namespace reprocs::cli {

/// What the charts need of one row.
struct ChartRow {
  Index number = 0;
  std::string timestamp{};
  double score = 0;  ///< 0 if there was nothing to judge by.
  double threshold = 0;
  bool changed = false;
  Vector<double> observed{};
  Vector<double> expected{};
  IndexList outliers{};  ///< As events name them, which may be some rows later.
};

/// The lowest and the highest of some values. NaN is passed over.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  [[nodiscard]] bool empty() const { return low > high; }

  void add(const Range& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }
  void add(double value) { add({value, value}); }
};

/// Any number of rows in a few hundred equal spans, each keeping its extremes.
class Timeline {
 public:
  /// One channel in one span.
  struct Trace {
    Range observed;
    Range expected;
    std::int32_t outliers = 0;
    bool faulty = false;

    void merge(const Trace& other);
  };

  struct Span {
    std::string timestamp{};  ///< Of the first row.
    Range score{};
    double score_sum = 0;
    Index scored_rows = 0;
    Range threshold{};
    bool changed = false;
    std::vector<Trace> channels{};
  };

  /// `most_spans` must be a power of two. A very wide table gets fewer.
  Timeline(Index channels, std::size_t most_spans);

  /// Rows come in order, with none left out.
  void add(const ChartRow& row);
  /// For rows that have been added. A fault lasts up to but not including `end`.
  void mark_outlier(Index channel, Index row);
  void mark_fault(Index channel, Index first, Index end);

  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  [[nodiscard]] Index rows_per_span() const { return rows_per_span_; }
  [[nodiscard]] Index first_row() const { return first_row_; }
  [[nodiscard]] Index end_row() const { return first_row_ + rows_; }

  /// Where a row begins, from 0 at the first span's start to 1 at the last one's end.
  [[nodiscard]] double position(Index row) const;

 private:
  void merge_pairs();

  std::size_t channels_;
  std::size_t most_spans_;
  Index first_row_ = 0;
  Index rows_ = 0;
  Index rows_per_span_ = 1;
  std::vector<Span> spans_;
};

}  // namespace reprocs::cli
