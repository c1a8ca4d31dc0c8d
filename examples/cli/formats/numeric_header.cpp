#include "numeric_header.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "cells.hpp"
#include "examples/cli/messages.hpp"
#include "outline.hpp"

namespace reprocs::cli {
namespace {

bool is_whole_number(const std::string& cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
}

std::vector<double> numbers_of(const Record& record, const Dialect& dialect) {
  std::vector<double> numbers;
  for (const std::string& cell : record.cells) {
    if (const std::optional<double> number = parse_number(cell, dialect)) numbers.push_back(*number);
  }
  return numbers;
}

bool rises(const std::vector<double>& numbers) {
  return std::adjacent_find(numbers.begin(), numbers.end(), std::greater_equal<>()) == numbers.end();
}

/// Whether a column's first cell is a whole number above fractions, or far outside the range of the rest.
bool stands_apart(const Record& first, const std::vector<const Record*>& rest, std::size_t column,
                  const Dialect& dialect) {
  const std::optional<double> top = parse_number(first.cells[column], dialect);
  if (!top || !is_whole_number(first.cells[column])) return false;
  std::vector<double> below;
  for (const Record* row : rest) {
    if (const std::optional<double> number = parse_number(row->cells[column], dialect)) below.push_back(*number);
  }
  if (below.empty()) return false;
  const auto fractions = std::count_if(below.begin(), below.end(), [](double x) { return x != std::floor(x); });
  const auto [low, high] = std::minmax_element(below.begin(), below.end());
  const double margin = 10 * (*high - *low + 1);
  return 2 * static_cast<std::size_t>(fractions) > below.size() || *top < *low - margin || *top > *high + margin;
}

bool looks_like_ids(const Record& first, const std::vector<const Record*>& rest, std::size_t width,
                    const Dialect& dialect) {
  const std::vector<double> numbers = numbers_of(first, dialect);
  if (numbers.size() < 2 || std::set<double>(numbers.begin(), numbers.end()).size() < numbers.size()) return false;
  const auto also_rises = [&](const Record* row) { return rises(numbers_of(*row, dialect)); };
  if (numbers.size() >= 6 && rises(numbers) && std::none_of(rest.begin(), rest.end(), also_rises)) return true;

  if (std::any_of(numbers.begin(), numbers.end(), [](double x) { return x != std::floor(x); })) return false;
  std::size_t apart = 0;
  for (std::size_t column = 0; column < width; ++column) apart += stands_apart(first, rest, column, dialect) ? 1U : 0U;
  return 2 * apart > numbers.size();
}

}  // namespace

bool is_numeric_header(const std::vector<Record>& records, std::size_t first, const std::vector<bool>& numeric,
                       const Dialect& dialect) {
  const Record& record = records[first];
  std::vector<const Record*> rest;
  for (std::size_t i = first + 1; i < records.size(); ++i) {
    if (fits(records[i], numeric.size())) rest.push_back(&records[i]);
  }
  if (rest.empty()) return false;

  std::vector<std::size_t> named;
  for (std::size_t column = 0; column < numeric.size(); ++column) {
    if (kind_of(record.cells[column], dialect) != CellKind::text) continue;
    const auto is_stamp = [column](const Record* row) { return has_digit(row->cells[column]); };
    if (numeric[column]) {
      named.push_back(column);
    } else if (!has_digit(record.cells[column]) && std::all_of(rest.begin(), rest.end(), is_stamp)) {
      return true;  // A word above timestamps.
    }
  }
  if (named.size() >= numbers_of(record, dialect).size()) return true;

  constexpr std::string_view choice = "; give --header if the line names the columns, or --no-header if it is data";
  if (!named.empty()) {
    throw TableError("line ", record.line, ", column ", named.front() + 1, ": ", in_quotes(record.cells[named.front()]),
                     " is not a number, though most of the line is", choice);
  }
  if (looks_like_ids(record, rest, numeric.size(), dialect)) {
    throw TableError("line ", record.line, " holds numbers (", list_of(record.cells), "), but unlike those under it",
                     choice);
  }
  return false;
}

}  // namespace reprocs::cli
