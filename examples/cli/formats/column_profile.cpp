#include "column_profile.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <string>

#include "cells.hpp"
#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

using Words = std::initializer_list<std::string_view>;

bool names_the_time(const std::string& name) {
  const Words words{"time", "timestamp", "date", "datetime", "epoch", "year", "month", "day", "hour", "minute"};
  return std::find(words.begin(), words.end(), name) != words.end();
}

// A sensor could have these names too ("response time", "T"), so the values must agree.

bool mentions_time(const std::string& name) {
  const Words parts{"time", "date", "stamp", "epoch"};
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return name.find(part) != std::string::npos; });
}

bool may_name_an_index(const std::string& name) {
  const Words words{"",     "#",   "t",    "ts",      "id",     "idx",   "index",   "unnamed",
                    "n",    "no",  "row",  "seq",     "step",   "frame", "cycle",   "sample",
                    "year", "day", "hour", "seconds", "millis", "ms",    "elapsed", "record"};
  const std::string_view before_unit = trimmed(std::string_view(name).substr(0, name.find_first_of("([:")));
  return std::find(words.begin(), words.end(), before_unit) != words.end();
}

/// One number, with a currency sign or a bracket before it, or a unit or a sign after it.
bool has_unit(std::string_view cell, const Dialect& dialect) {
  const std::size_t first = cell.find_first_of("-0123456789");
  const std::size_t last = cell.find_last_of("0123456789");
  if (last == std::string_view::npos) return false;
  const Words openers{"", "$", "€", "£", "¥", "(", "<", ">"};
  const std::string_view number = cell.substr(first, last + 1 - first);
  return std::find(openers.begin(), openers.end(), trimmed(cell.substr(0, first))) != openers.end() &&
         (parse_number(number, dialect) || parse_number(number, {.decimal = ','}));
}

bool never_turns_back(const std::vector<double>& values) {
  return values.size() >= 2 && values.front() != values.back() &&
         (std::is_sorted(values.begin(), values.end()) || std::is_sorted(values.rbegin(), values.rend()));
}

/// Even steps, or seconds since 1970.
bool runs_like_a_clock(const std::vector<double>& values) {
  if (!never_turns_back(values)) return false;
  const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
  const auto uneven = [step](double before, double after) { return std::abs((after - before) / step - 1) > 0.1; };
  return values.front() >= 1e9 || std::adjacent_find(values.begin(), values.end(), uneven) == values.end();
}

/// For a column of numbers.
ColumnKind sensor_or_clock(const std::string& name, const std::vector<double>& values, bool leads) {
  const bool steady = runs_like_a_clock(values);
  const bool onward = never_turns_back(values);
  if (names_the_time(name) || (mentions_time(name) && onward)) return ColumnKind::named_clock;
  if (may_name_an_index(name) && (steady || (leads && onward))) return ColumnKind::named_clock;
  const bool always_rises =
      values.size() >= 100 && std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end();
  return leads && (steady || always_rises) && values.size() >= 5 ? ColumnKind::counter : ColumnKind::readings;
}

std::vector<double> column_values(const std::vector<Record>& rows, std::size_t column, const Dialect& dialect) {
  std::vector<double> values;
  for (const Record& row : rows) {
    if (const std::optional<double> value = parse_number(row.cells[column], dialect)) values.push_back(*value);
  }
  return values;
}

}  // namespace

ColumnKind profile_column(const Layout& layout, const std::vector<Record>& rows, std::size_t column) {
  const std::vector<double> values = column_values(rows, column, layout.dialect);
  std::size_t texts = 0;
  std::size_t stamps = 0;
  std::size_t units = 0;
  for (const Record& row : rows) {
    const std::string& cell = row.cells[column];
    if (values.size() == rows.size() || kind_of(cell, layout.dialect) != CellKind::text) continue;
    ++texts;
    if (has_unit(cell, layout.dialect)) {
      ++units;
    } else if (looks_like_timestamp(cell)) {
      ++stamps;
    }
  }
  const std::string name = layout.has_header ? lower_case(trimmed(layout.header[column])) : "?";
  if (texts > 10 * values.size()) {
    if (2 * stamps > texts || names_the_time(name)) return ColumnKind::timestamps;
    return units == texts ? ColumnKind::with_units : ColumnKind::text;
  }
  if (values.empty() && name.empty()) return ColumnKind::text;  // A spacer.
  return sensor_or_clock(name, values, column == 0 && layout.columns() > 1);
}

void explain_column(const Layout& layout, const std::vector<Record>& rows, std::size_t column, ColumnKind kind) {
  if (kind == ColumnKind::readings || kind == ColumnKind::timestamps) return;
  const std::string name = in_quotes(layout.name(column));
  const auto filled = [column](const Record& row) { return !is_gap(row.cells[column]); };
  const auto example = std::find_if(rows.begin(), rows.end(), filled);
  if (example == rows.end()) return;
  const std::string cell = in_quotes(example->cells[column]);
  if (kind == ColumnKind::counter) {
    throw TableError("the first column (", cell, " to ", in_quotes(rows.back().cells[column]),
                     ") runs like a clock or an index; give --time ", name,
                     " if it is one, or --no-time if it is a sensor");
  }
  if (kind == ColumnKind::with_units) {
    throw TableError("line ", example->line, ", column ", column + 1, " (", name, "): ", cell,
                     " has a unit or a mark beside its number; remove those, or leave the column out with --drop ",
                     name);
  }
  note(kind == ColumnKind::text
           ? concat("column ", name, " holds text such as ", cell, ", so it is not tracked unless --columns names it")
           : concat("column ", name, " is a time or an index, so it is not tracked; --no-time makes it a channel"));
}

}  // namespace reprocs::cli
