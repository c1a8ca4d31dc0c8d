#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <reprocs/core/step.hpp>

namespace reprocs::cli {

/// A stream of any length in a few hundred spans of rows, each keeping its extremes, for the report's charts.
class Timeline {
 public:
  /// One channel in one span.
  struct Trace {
    double observed = std::numeric_limits<double>::quiet_NaN();  ///< Where it was furthest from `expected`.
    double expected = 0;
    std::int64_t outliers = 0;

    void merge(const Trace& other);
  };

  struct Span {
    std::string timestamp;  ///< Of the first row.
    double score = 0;       ///< The highest.
    bool changed = false;
    std::vector<Trace> channels;
  };

  Timeline(Index channels, FrameIndex first_row);

  void add(const VectorView<double>& frame, const Step<double>& step, double score, const std::string& timestamp);

  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  [[nodiscard]] std::int64_t rows_per_span() const { return rows_per_span_; }
  [[nodiscard]] FrameIndex first_row_of(std::size_t span) const {
    return first_row_ + static_cast<FrameIndex>(span) * rows_per_span_;
  }

 private:
  void merge_pairs();

  std::size_t channels_;
  std::size_t most_spans_;
  FrameIndex first_row_;
  std::int64_t rows_ = 0;
  std::int64_t rows_per_span_ = 1;
  std::vector<Span> spans_;
};

}  // namespace reprocs::cli
