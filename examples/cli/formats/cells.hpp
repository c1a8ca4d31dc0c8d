#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "layout.hpp"

// What the text of one cell means, and how a value becomes one.
namespace reprocs::cli {

enum class CellKind { number, gap, text };

/// The usual case, and the quick one: a finite number with no other mark than the decimal one.
inline bool parse_plain_number(std::string_view cell, char decimal, double& value) {
  std::array<char, 32> with_point;
  if (decimal != '.') {
    if (cell.size() > with_point.size() || cell.ends_with(decimal)) return false;
    std::transform(cell.begin(), cell.end(), with_point.begin(), [decimal](char each) {
      return each == decimal ? '.' : each == '.' ? decimal : each;
    });
    cell = {with_point.data(), cell.size()};
  }
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && end == cell.data() + cell.size() && std::isfinite(value);
}

/// A finite number, or nothing. It may have grouped digits, other signs and padding.
std::optional<double> parse_number(std::string_view cell, const Dialect& dialect);

/// Empty, or one of the usual words for no value.
bool is_gap(std::string_view cell);

CellKind kind_of(std::string_view cell, const Dialect& dialect);

/// One number, with a currency sign or a bracket before it, or a unit or a sign after it.
bool has_unit(std::string_view cell);

/// The first cell of a line that InfluxDB puts above a table, to describe its columns.
bool begins_annotation(std::string_view cell);

/// Whether a line that begins with this cell, unquoted, is a remark. "#DIV/0!" is not, at the start of a whole row.
bool begins_comment(std::string_view cell, bool whole_row);

bool has_digit(std::string_view cell);

/// A date, a time of day, or both.
bool looks_like_timestamp(std::string_view cell);

/// Without the spaces around it, no-break spaces included.
std::string_view trimmed(std::string_view cell);

/// Only ASCII letters change.
std::string lower_case(std::string_view cell);

/// The shortest text that reads back as the same value.
void append_number(std::string& line, double value, char decimal);
void append_number(std::string& line, float value, char decimal);

/// Quotes the cell if it would not read back otherwise.
void append_text(std::string& line, std::string_view cell, char delimiter);

/// Whether a spreadsheet would run the cell as a formula.
bool is_formula(std::string_view cell, const Dialect& dialect);

}  // namespace reprocs::cli
