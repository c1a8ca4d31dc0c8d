#include "table_reader.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "cells.hpp"
#include "examples/cli/messages.hpp"
#include "table_start.hpp"

namespace reprocs::cli {
namespace {

constexpr double gap_value = std::numeric_limits<double>::quiet_NaN();

Layout read_named_start(const std::string& name, LineReader& lines, const ReadOptions& options, bool live) {
  try {
    return read_table_start(lines, options, live);
  } catch (const TableError& error) {
    throw DataError(name, ": ", error.what());
  }
}

}  // namespace

TableReader::TableReader(InputFile& input, const ReadOptions& options)
    : name_(options.transpose ? input.name() + ", transposed" : input.name()),
      live_(input.is_stream() && !options.transpose),
      lenient_(options.lenient.value_or(live_)),
      lines_(input),
      layout_(read_named_start(name_, lines_, options, live_)),
      splitter_(layout_.dialect.delimiter),
      text_columns_(layout_.columns() - layout_.channels_in_order().size()) {}

bool TableReader::read(Block& block) {
  const std::size_t capacity = block.reserve(layout_.channels());
  while (block.rows < capacity && !(live_ && block.rows > 0 && !lines_.has_line())) {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) break;
    Row row{&block.values[block.rows * layout_.channels()], block.text[block.rows], lines_.number()};
    split(*line, row);
    if (is_filler(row)) continue;
    check(row);
    ++block.rows;
  }
  if (block.rows == 0 && problems_ > 0)
    note(concat(count_of(problems_, "line"), " had cells that were treated as gaps"));
  return block.rows > 0;
}

void TableReader::split(std::string_view line, Row& row) {
  std::fill_n(row.values, layout_.channels(), gap_value);
  row.text.clear();
  const auto take = [this, &row](std::string_view cell) { take_cell(cell, row); };
  row.closed = splitter_.split(line, take);
  // In a live stream a stray quote must not swallow the lines after it.
  for (std::size_t bytes = line.size(); !row.closed && !live_ && bytes <= longest_line;) {
    const std::optional<std::string_view> more = lines_.next();
    if (!more) break;
    bytes += more->size() + 1;
    row.closed = splitter_.split(*more, take);
  }
  if (!row.closed) splitter_.reset();
}

inline void TableReader::take_cell(std::string_view cell, Row& row) {
  const std::size_t column = row.cells++;
  if (column < layout_.columns() && layout_.is_channel(column)) {
    std::optional<double> value = parse_number(cell, layout_.dialect);
    if (!value && !layout_.dialect.decimal_known) value = settle_on_comma(cell);
    if (value) {
      row.values[layout_.channel_of[column]] = *value;
      ++row.numbers;
      return;
    }
  }
  take_other_cell(cell, column, row);
}

/// A table that began with whole numbers shows its decimal comma in the first cell that has no other reading.
std::optional<double> TableReader::settle_on_comma(std::string_view cell) {
  const std::optional<double> value = parse_number(cell, {.decimal = ','});
  if (!value || parse_number(cell, {.decimal_known = true})) return std::nullopt;
  layout_.dialect.decimal = ',';
  layout_.dialect.decimal_known = true;
  return value;
}

void TableReader::take_other_cell(std::string_view cell, std::size_t column, Row& row) const {
  if (column >= layout_.columns()) {
    row.overfull = row.overfull || !cell.empty();
    return;
  }
  if (column == 0) row.first_cell = cell;
  if (!layout_.header.empty() && !cell.empty() && cell == layout_.header[column]) ++row.names;
  if (!layout_.is_channel(column)) {
    row.text.emplace_back(cell);
  } else if (!row.bad_column && !is_gap(cell)) {
    row.bad_column = column;
    row.bad_cell = cell;
  }
}

/// Blank lines, comments, empty rows between timestamped ones, and the header again where files were joined.
bool TableReader::is_filler(const Row& row) const {
  if (!row.closed) return false;
  const bool whole = row.cells >= layout_.columns() && !row.overfull;
  if (begins_comment(row.first_cell, whole)) return true;
  if (whole && 2 * row.names > layout_.columns()) return true;
  const bool blank =
      row.numbers == 0 && !row.bad_column && !row.overfull &&
      std::all_of(row.text.begin(), row.text.end(), [](const std::string& cell) { return cell.empty(); });
  return blank && (row.cells == 0 || !layout_.time_columns.empty());
}

void TableReader::check(Row& row) {
  if (!row.closed || row.cells < layout_.columns() || row.overfull) {
    std::fill_n(row.values, layout_.channels(), gap_value);
    row.text.resize(text_columns_);
    const std::string cells = count_of(static_cast<std::int64_t>(row.cells), "cell");
    reject(row.closed ? concat("line ", row.line, " has ", cells, ", but the table has ", layout_.columns(), " columns")
                      : concat("line ", row.line, " opens a quote that is not closed"),
           "");
  } else if (row.bad_column) {
    const Dialect other_mark{.decimal = layout_.dialect.decimal == '.' ? ',' : '.', .decimal_known = true};
    const bool has_mark = parse_number(row.bad_cell, other_mark) || parse_number(row.bad_cell, {.decimal_known = true});
    reject(concat(place(row.line, *row.bad_column), in_quotes(row.bad_cell),
                  has_mark ? " is a number only if --decimal names its mark" : " is not a finite number"),
           has_mark ? "" : "--drop leaves a column out, and ");
  } else if (!layout_.time_columns.empty()) {
    const std::string stamp = layout_.timestamp(row.text);
    if (stamps_have_digits_ && !has_digit(stamp) && !is_gap(stamp)) {  // Such as a row of totals.
      std::fill_n(row.values, layout_.channels(), gap_value);
      reject(concat(place(row.line, layout_.time_columns.front()), in_quotes(stamp), " is not a time"), "");
    }
    stamps_have_digits_ = stamps_have_digits_ || has_digit(stamp);
  } else if (row.numbers == 0 && !std::exchange(saw_empty_row_, true)) {
    note(concat(name_, ": line ", row.line, " has no values; it and any like it count as rows of gaps"));
  }
}

void TableReader::reject(const std::string& problem, std::string_view remedy) {
  if (!lenient_) throw DataError(name_, ": ", problem, "; ", remedy, "--lenient treats what cannot be read as gaps");
  constexpr std::int64_t all_reported = 100;
  if (++problems_ <= all_reported) {
    note(concat(name_, ": ", problem, "; treated as missing"));
  } else if (problems_ % all_reported == 0) {
    note(concat(name_, ": ", problem, "; treated as missing, like ", problems_ - 1, " lines before it"));
  }
}

std::string TableReader::place(std::int64_t line, std::size_t column) const {
  return concat("line ", line, ", column ", column + 1, " (named ", in_quotes(layout_.name(column)), "): ");
}

}  // namespace reprocs::cli
