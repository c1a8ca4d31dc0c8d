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

constexpr std::string_view no_header = "?";  // In place of a name.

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

/// As a logger's uptime does: it rises, and now and then starts again.
bool rises_between_restarts(const std::vector<double>& values) {
  constexpr std::size_t least_rises_per_restart = 20;
  std::size_t rises = 0;
  std::size_t restarts = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] < values[i - 1] && (values[i] < 0 || 2 * values[i] > values[i - 1])) return false;
    rises += values[i] > values[i - 1] ? 1U : 0U;
    restarts += values[i] < values[i - 1] ? 1U : 0U;
  }
  return restarts > 0 && rises >= least_rises_per_restart * restarts;
}

/// The step that three rows in four take exactly, or 0. A counter keeps to it though it skips, wraps or starts again.
double usual_step(const std::vector<double>& values) {
  if (values.size() < 5) return 0;
  std::vector<double> steps(values.size() - 1);
  std::transform(values.begin() + 1, values.end(), values.begin(), steps.begin(), std::minus<>());
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::nth_element(steps.begin(), middle, steps.end());
  const auto is_usual = [usual = *middle](double step) { return std::abs(step - usual) <= 1e-6 * std::abs(usual); };
  return 4 * std::count_if(steps.begin(), steps.end(), is_usual) >= 3 * std::ssize(steps) ? *middle : 0;
}

/// For a column of numbers.
ColumnKind sensor_or_clock(const std::string& name, const std::vector<double>& values, bool leads) {
  const bool steady = runs_like_a_clock(values);
  const double step = usual_step(values);
  const bool onward = never_turns_back(values) || rises_between_restarts(values) || step != 0;
  if (names_the_time(name) || (mentions_time(name) && onward)) return ColumnKind::named_clock;
  if (may_name_an_index(name) && (steady || step != 0 || (leads && onward))) return ColumnKind::named_clock;
  constexpr std::size_t rows_beyond_chance = 16;
  const bool counts_rows = step == 1 && values.size() >= rows_beyond_chance;
  if (!leads) return counts_rows && name != no_header ? ColumnKind::named_clock : ColumnKind::readings;
  const bool always_rises =
      values.size() >= 100 && std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end();
  return (steady || always_rises || counts_rows) && values.size() >= 5 ? ColumnKind::counter : ColumnKind::readings;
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
    if (has_unit(cell)) {
      ++units;
    } else if (looks_like_timestamp(cell)) {
      ++stamps;
    }
  }
  const std::string name = layout.has_header ? lower_case(trimmed(layout.header[column])) : std::string(no_header);
  if (texts > 10 * values.size()) {
    if (2 * stamps > texts || names_the_time(name)) return ColumnKind::timestamps;
    return 10 * units >= 9 * texts ? ColumnKind::with_units : ColumnKind::text;
  }
  if (values.empty() && name.empty()) return ColumnKind::text;  // A spacer.
  return sensor_or_clock(name, values, column == 0 && layout.columns() > 1);
}

void explain_column(const Layout& layout, const std::vector<Record>& rows, std::size_t column, ColumnKind kind) {
  if (kind == ColumnKind::readings || kind == ColumnKind::timestamps) return;
  const std::string name = in_quotes(layout.name(column));
  const auto filled = [column, kind](const Record& row) {
    return kind == ColumnKind::with_units ? has_unit(row.cells[column]) : !is_gap(row.cells[column]);
  };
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
