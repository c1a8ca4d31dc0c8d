#include "table_start.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "cells.hpp"
#include "columns.hpp"
#include "dialect.hpp"
#include "examples/cli/messages.hpp"
#include "outline.hpp"

namespace reprocs::cli {
namespace {

constexpr std::size_t sample_lines = 1000;
constexpr std::size_t live_sample_lines = 20;
constexpr std::size_t sample_bytes = 1 << 19;

/// Gathers the first lines, blank ones aside, and what they say about the delimiter.
class Sampler {
 public:
  Sampler(LineReader& lines, const ReadOptions& options, bool live)
      : lines_(lines), options_(options), live_(live), delimiter_(options.delimiter) {}

  std::vector<Line> take() {
    while (!is_enough()) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) break;
      if (lines_.number() > options_.skip_lines) add(*line);
    }
    if (sample_.empty()) throw TableError("there are no rows");
    if (!delimiter_) delimiter_ = find_delimiter(sample_, live_);
    return std::move(sample_);
  }

  [[nodiscard]] char delimiter() const { return *delimiter_; }

 private:
  void add(std::string_view line) {
    if (sample_.empty() && line.find('\0') != std::string_view::npos) {
      throw TableError(
          "this is neither a text table nor a .npy file",
          line.starts_with("PK") ? "; save a .npz file's array as .npy, or a workbook's sheet as CSV" : "");
    }
    if (sample_.empty() && line.size() == 5 && line.starts_with("sep=")) {  // Excel's way to name the delimiter.
      delimiter_ = delimiter_.value_or(line.back());
    } else if (!sample_.empty() || !trimmed(line).empty()) {
      sample_.push_back({lines_.number(), std::string(line), lines_.line_end()});
      bytes_ += line.size();
      with_digits_ += has_digit(line) && !line.starts_with('#') ? 1U : 0U;
    }
  }

  [[nodiscard]] bool is_enough() const {
    if (sample_.size() >= sample_lines || (sample_.size() >= 3 && bytes_ >= 32 * sample_bytes)) return true;
    if (with_digits_ >= live_sample_lines) return (live_ || bytes_ >= sample_bytes) && ends_with_numbers();
    return live_ && options_.saved && with_digits_ > 0 && has_digit(sample_.back().text) && ends_with_expected_row();
  }

  /// A collector may begin with rows that have only a timestamp.
  [[nodiscard]] bool ends_with_numbers() const {
    const std::vector<Line> last{sample_.back()};
    return usual_width(split_records(last, delimiter_ ? *delimiter_ : find_delimiter(last, true), true)) > 0;
  }

  /// After a restart one row is enough, if it is as wide as the saved table or as a header above it.
  [[nodiscard]] bool ends_with_expected_row() const {
    const std::vector<Record> records =
        split_records(sample_, delimiter_ ? *delimiter_ : find_delimiter(sample_, true), true);
    const std::size_t width = usual_width(records);
    if (width == 0 || records.back().cells.size() != width || repeats_names(records.back(), *options_.saved))
      return false;
    return fits(records.back(), options_.saved->columns()) ||
           std::any_of(records.begin(), records.end(), [&](const Record& record) {
             return repeats_names(record, *options_.saved) && fits(records.back(), record.cells.size());
           });
  }

  LineReader& lines_;
  const ReadOptions& options_;
  bool live_;
  std::optional<char> delimiter_;
  std::vector<Line> sample_;
  std::size_t bytes_ = 0;
  std::size_t with_digits_ = 0;
};

/// Reads the rest of the input, and returns its columns as lines, numbered from 1.
std::vector<Line> transposed(std::vector<Line> table, LineReader& lines, char delimiter) {
  while (const std::optional<std::string_view> line = lines.next())
    table.push_back({lines.number(), std::string(*line), lines.line_end()});
  const std::vector<Record> records = split_records(table, delimiter, false);
  const std::size_t width = usual_width(records);
  if (width > most_table_columns) throw TableError("more than ", most_table_columns, " columns, which is the limit");
  std::vector<Line> columns(width);
  bool begun = false;
  for (const Record& record : records) {
    if (is_comment(record, width) || (!begun && record.cells.size() == 1 && width > 1)) continue;
    if (!fits(record, width)) {
      throw TableError("line ", record.line, " has ", record.cells.size(), " cells, but the others have ", width);
    }
    for (std::size_t column = 0; column < width; ++column) {
      columns[column].number = static_cast<std::int64_t>(column) + 1;
      if (begun) columns[column].text += delimiter;
      append_text(columns[column].text, record.cells[column], delimiter);
    }
    begun = true;
  }
  return columns;
}

}  // namespace

Layout read_table_start(LineReader& lines, const ReadOptions& options, bool live) {
  Sampler sampler(lines, options, live);
  std::vector<Line> sample = sampler.take();
  Layout layout;
  Dialect& dialect = layout.dialect;
  dialect.delimiter = sampler.delimiter();
  dialect.crlf = lines.saw_carriage_return();
  dialect.byte_order_mark = lines.saw_byte_order_mark();
  if (options.transpose) {
    lines.put_back(transposed(std::move(sample), lines, dialect.delimiter));
    ReadOptions whole;
    whole.delimiter = dialect.delimiter;
    sample = Sampler(lines, whole, false).take();
  }

  std::vector<Record> records = split_records(sample, dialect.delimiter, live);
  find_decimal_mark(records, options, dialect);
  Outline outline = find_outline(std::move(records), dialect, options);
  if (!outline.skipped.empty()) {
    note(concat("skipping ", count_of(static_cast<std::int64_t>(outline.skipped.size()), "line"),
                " of titles, units or comments before line ", outline.first_line));
  }
  layout.has_header = !outline.header.empty();
  layout.header = std::move(outline.header);
  layout.channel_of.resize(outline.width);
  assign_columns(layout, outline.rows, options);

  std::erase_if(sample, [&outline](const Line& line) { return line.number < outline.first_line; });
  lines.put_back(std::move(sample));
  return layout;
}

}  // namespace reprocs::cli
