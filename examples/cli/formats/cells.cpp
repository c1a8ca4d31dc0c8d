#include "cells.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

#include <csv.h>

namespace reprocs::cli {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view no_break_space = "\u00A0";
constexpr std::string_view narrow_space = "\u202F";
constexpr std::string_view minus_sign = "\u2212";

/// Removes the first of `prefixes` that the text begins with. Returns whether there was one.
bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const auto end = std::find_if(text.begin(), text.end(), [](char symbol) { return symbol < '0' || symbol > '9'; });
  const std::string_view digits = text.substr(0, static_cast<std::size_t>(end - text.begin()));
  text.remove_prefix(digits.size());
  return digits;
}

/// `find_first_of` would call memchr for each byte of the text.
bool holds_any(std::string_view text, std::string_view bytes) {
  return std::find_first_of(text.begin(), text.end(), bytes.begin(), bytes.end()) != text.end();
}

template <class Real>
void append_shortest(std::string& line, Real value, char decimal) {
  std::array<char, 32> text{};
  char* const end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  if (decimal != '.') std::replace(text.data(), end, '.', decimal);
  line.append(text.data(), static_cast<std::size_t>(end - text.data()));
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, const Dialect& dialect) {
  double value = 0;
  if (parse_plain_number(cell, dialect.decimal, value)) return value;

  std::string_view rest = trimmed(cell);
  const bool negative = take_prefix(rest, {"-", minus_sign});
  if (!negative) take_prefix(rest, {"+"});

  std::string plain(take_digits(rest));
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain.front() != '0' && !holds_any(rest, "eE");
  const std::string_view other_mark = dialect.decimal == '.' ? "," : ".";
  while (may_group && (take_prefix(rest, {" ", "'", no_break_space, narrow_space}) ||
                       (dialect.decimal_known && take_prefix(rest, {other_mark})))) {
    const std::string_view group = take_digits(rest);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (rest.starts_with(dialect.decimal)) {
    rest.remove_prefix(1);
    const std::string_view fraction = take_digits(rest);
    if (fraction.empty() && dialect.decimal == ',') return std::nullopt;
    (plain += '.') += fraction;
  }
  if (plain.empty() || !(rest.empty() || rest.find_first_of("eE") == 0)) return std::nullopt;
  plain += rest;

  if (!parse_plain_number(plain, '.', value)) return std::nullopt;
  return negative ? -value : value;
}

bool is_gap(std::string_view cell) {
  constexpr std::array<std::string_view, 11> words{"",    "<na>", "#nv",  "na",   "nan", "-nan",
                                                   "n/a", "#n/a", "null", "none", "-"};
  constexpr std::size_t longest_word = 4;
  cell = trimmed(cell);
  return cell.size() <= longest_word && std::find(words.begin(), words.end(), lower_case(cell)) != words.end();
}

CellKind kind_of(std::string_view cell, const Dialect& dialect) {
  if (parse_number(cell, dialect)) return CellKind::number;
  return is_gap(cell) ? CellKind::gap : CellKind::text;
}

bool has_unit(std::string_view cell) {
  std::string_view rest = trimmed(cell);
  const bool marked = take_prefix(rest, {"$", "-$", "€", "£", "¥", "(", "<", ">"});
  take_prefix(rest, {minus_sign});
  const std::size_t length =
      rest.substr(0, rest.find_first_not_of("0123456789+-.,' ")).find_last_of(decimal_digits) + 1;
  const std::string_view number = rest.substr(0, length);
  const std::string_view unit = trimmed(rest.substr(length));
  // A unit may hold one digit, as m3/h does. With more, or after a space, this is a date or several cells.
  const std::size_t digit = unit.find_first_of(decimal_digits);
  const bool one_word = digit == unit.find_last_of(decimal_digits) && unit.find(' ') >= digit;
  return (marked || !unit.empty()) && unit.find_first_of(",;|:\t") == std::string_view::npos &&
         (digit == std::string_view::npos || (digit > 0 && one_word)) && !parse_number(cell, {}) &&
         !parse_number(cell, {.decimal = ','}) &&
         (parse_number(number, {.decimal_known = true}) ||
          parse_number(number, {.decimal = ',', .decimal_known = true}));
}

bool begins_annotation(std::string_view cell) { return cell == "#group" || cell == "#datatype" || cell == "#default"; }

bool begins_comment(std::string_view cell, bool whole_row) {
  return cell == "#" || cell.starts_with(whole_row ? "# " : "#") || begins_annotation(cell);
}

bool has_digit(std::string_view cell) { return holds_any(cell, decimal_digits); }

bool looks_like_timestamp(std::string_view cell) {
  const auto digits = std::count_if(cell.begin(), cell.end(), [](char each) { return each >= '0' && each <= '9'; });
  const bool starts_with_digit = has_digit(cell.substr(0, 1));
  const bool is_address = std::count(cell.begin(), cell.end(), '.') == 3 && digits + 3 == std::ssize(cell);
  return digits >= 3 && !is_address && cell.find_first_of(starts_with_digit ? "-/:.T " : ":") != std::string_view::npos;
}

std::string_view trimmed(std::string_view cell) {
  while (take_prefix(cell, {" ", "\t", no_break_space})) {
  }
  while (cell.ends_with(' ') || cell.ends_with('\t') || cell.ends_with(no_break_space)) {
    cell.remove_suffix(cell.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return cell;
}

std::string lower_case(std::string_view cell) {
  std::string lower(cell);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

void append_number(std::string& line, double value, char decimal) { append_shortest(line, value, decimal); }

void append_number(std::string& line, float value, char decimal) { append_shortest(line, value, decimal); }

void append_text(std::string& line, std::string_view cell, char delimiter) {
  const bool splits = cell.find(delimiter) != std::string_view::npos || (delimiter == ' ' && cell.empty());
  const bool hides_row = line.empty() && begins_comment(trimmed(cell), true);
  if (!splits && !hides_row && !holds_any(cell, "\"\r\n\t")) {
    line += cell;
    return;
  }
  const char* const text = cell.empty() ? "" : cell.data();
  const std::size_t start = line.size();
  line.resize(start + csv_write(nullptr, 0, text, cell.size()));
  csv_write(&line[start], line.size() - start, text, cell.size());
}

bool is_formula(std::string_view cell, const Dialect& dialect) {
  const std::size_t first = cell.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && holds_any(cell.substr(first, 1), "=+-@") &&
         kind_of(cell, dialect) == CellKind::text;
}

}  // namespace reprocs::cli
