#include "table_reader.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "cells.hpp"
#include "columns.hpp"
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
      lines_(input, live_),
      layout_(read_named_start(name_, lines_, options, live_)),
      splitter_(layout_.dialect.delimiter),
      text_columns_(layout_.columns() - layout_.channels_in_order().size()) {
  if (!options.saved) long_form_.emplace(layout_, dropped_columns(layout_, options));
}

bool TableReader::read(Block& block) {
  try {
    read_rows(block);
    if (block.rows == 0 && long_form_) long_form_->judge();
  } catch (const TableError& error) {
    throw DataError(name_, ": ", error.what());
  }
  if (block.rows == 0 && problems_ > 0)
    note(concat(count_of(problems_, "line"), " had cells that were treated as gaps"));
  return block.rows > 0;
}

void TableReader::read_rows(Block& block) {
  const std::size_t capacity = block.reserve(layout_.channels());
  while (block.rows < capacity && !(live_ && block.rows > 0 && !lines_.has_line())) {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) break;
    Row row{&block.values[block.rows * layout_.channels()], block.text[block.rows], lines_.number()};
    split(*line, row);
    if (row.closed && (is_comment(row) || is_filler(row))) continue;
    check(row);
    if (long_form_ && row.closed && is_whole(row)) long_form_->add(row.values, row.text);
    ++block.rows;
  }
}

void TableReader::split(std::string_view line, Row& row) {
  std::fill_n(row.values, layout_.channels(), gap_value);
  row.text.clear();
  const auto take = [this, &row](const Cell& cell) { take_cell(cell, row); };
  row.closed = splitter_.split(line, lines_.line_end(), take);
  // In a live stream a stray quote must not swallow the lines after it.
  for (std::size_t bytes = line.size(); !row.closed && !live_ && bytes <= longest_line;) {
    const std::optional<std::string_view> more = lines_.next();
    if (!more) break;
    bytes += more->size() + 1;
    row.closed = splitter_.split(*more, lines_.line_end(), take);
  }
  if (!row.closed) splitter_.reset();
}

inline void TableReader::take_cell(const Cell& cell, Row& row) {
  const std::size_t column = row.cells++;
  double value = 0;
  if (column < layout_.columns() && layout_.is_channel(column) &&
      (parse_plain_number(cell.unpadded(), layout_.dialect.decimal, value) || parse_other_number(cell.text, value))) {
    row.values[layout_.channel_of[column]] = value;
    ++row.numbers;
  } else {
    take_other_cell(cell, column, row);
  }
}

bool TableReader::parse_other_number(std::string_view cell, double& value) {
  if (cell.empty()) return false;
  std::optional<double> number = parse_number(cell, layout_.dialect);
  if (!number && !layout_.dialect.decimal_known) number = settle_on_comma(cell);
  value = number.value_or(0);
  return number.has_value();
}

/// A table that began with whole numbers shows its decimal comma in the first cell that has no other reading.
std::optional<double> TableReader::settle_on_comma(std::string_view cell) {
  const std::optional<double> value = parse_number(cell, {.decimal = ','});
  if (!value || parse_number(cell, {.decimal_known = true})) return std::nullopt;
  layout_.dialect.decimal = ',';
  layout_.dialect.decimal_known = true;
  return value;
}

void TableReader::take_other_cell(const Cell& cell, std::size_t column, Row& row) const {
  const std::string_view content = cell.unpadded();
  if (column >= layout_.columns()) {
    row.overfull = row.overfull || !content.empty();
    return;
  }
  if (column == 0) {
    row.first_cell = content;
    row.begins_quoted = cell.quoted;
  }
  if (!layout_.header.empty() && !content.empty() && content == layout_.header[column]) ++row.names;
  if (!layout_.is_channel(column)) {
    row.text.emplace_back(cell.text);
  } else if (!row.bad_column && !is_gap(content)) {
    row.bad_column = column;
    row.bad_cell = content;
  }
}

bool TableReader::is_comment(const Row& row) {
  if (!begins_comment(row.first_cell, is_whole(row))) return false;
  if (!is_whole(row)) return true;
  // A spreadsheet quotes a remark that holds a comma, and pads it to a whole row.
  const bool is_label = !layout_.is_channel(0) && (layout_.time_columns.empty() || layout_.time_columns.front() != 0);
  if (row.begins_quoted) return !is_label && row.numbers == 0;
  if (is_label && row.numbers > 0 && !std::exchange(saw_commented_row_, true)) {
    note(concat(name_, ": line ", row.line, " and any like it are skipped as comments; if ", in_quotes(row.first_cell),
                " is a label, put it in quotes"));
  }
  return true;
}

/// Blank lines, empty rows between timestamped ones, and the header again where files were joined.
bool TableReader::is_filler(const Row& row) const {
  if (is_whole(row) && 2 * row.names > layout_.columns()) return true;
  const bool blank =
      row.numbers == 0 && !row.bad_column && !row.overfull &&
      std::all_of(row.text.begin(), row.text.end(), [](const std::string& cell) { return trimmed(cell).empty(); });
  return blank && (row.cells == 0 || !layout_.time_columns.empty());
}

void TableReader::check(Row& row) {
  if (!row.closed || !is_whole(row)) {
    std::fill_n(row.values, layout_.channels(), gap_value);
    row.text.resize(text_columns_);
    const std::string cells = count_of(static_cast<std::int64_t>(row.cells), "cell");
    reject(row.closed ? concat("line ", row.line, " has ", cells, ", but the table has ", layout_.columns(), " columns")
                      : concat("line ", row.line, " opens a quote that is not closed"),
           "");
  } else if (row.bad_column) {
    reject_cell(row);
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

void TableReader::reject_cell(const Row& row) {
  const Dialect other_mark{.decimal = layout_.dialect.decimal == '.' ? ',' : '.', .decimal_known = true};
  const std::string cell = place(row.line, *row.bad_column) + in_quotes(row.bad_cell);
  if (parse_number(row.bad_cell, other_mark) || parse_number(row.bad_cell, {.decimal_known = true})) {
    return reject(cell + " is a number only if --decimal names its mark", "");
  }
  reject(cell + (has_unit(row.bad_cell) ? " has a unit or a mark beside its number" : " is not a finite number"),
         "--drop leaves a column out, and ");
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
