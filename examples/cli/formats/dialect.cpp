#include "dialect.hpp"

#include <algorithm>
#include <compare>
#include <map>

#include "cells.hpp"
#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr Dialect with_point{.decimal = '.', .decimal_known = true};
constexpr Dialect with_comma{.decimal = ',', .decimal_known = true};

bool may_be_number(const std::string& cell) { return parse_number(cell, with_point) || parse_number(cell, with_comma); }

/// Numbers with units count while the table's shape is sought, so that it is they that get refused.
bool holds_a_number(const std::string& cell) { return may_be_number(cell) || has_unit(cell); }

/// A cell such as 1.003 in a column that also holds several such as 996.
std::optional<Line> grouped_among_whole(const std::vector<Record>& records) {
  std::map<std::size_t, int> whole;
  for (const Record& record : records) {
    for (std::size_t column = 0; column < record.cells.size(); ++column) {
      const std::string& cell = record.cells[column];
      if (cell.size() == 3 && cell.find_first_not_of("0123456789") == std::string::npos) ++whole[column];
    }
  }
  for (const Record& record : records) {
    for (const auto& [column, count] : whole) {
      if (count < 2 || column >= record.cells.size()) continue;
      const std::string& cell = record.cells[column];
      if (parse_number(cell, with_point) != parse_number(cell, with_comma)) return Line{record.line, cell};
    }
  }
  return std::nullopt;
}

/// How much like a table some records are, counting those of the usual width. Earlier members weigh more.
struct TableLikeness {
  bool has_names = false;
  std::ptrdiff_t digits = 0;  ///< In numbers.
  std::ptrdiff_t numbers = 0;

  auto operator<=>(const TableLikeness&) const = default;
};

TableLikeness table_likeness(const std::vector<Record>& records) {
  const std::size_t width = usual_width(records);
  TableLikeness likeness;
  for (const Record& record : records) {
    if (record.cells.size() != width) continue;
    if (width > 1 && likeness.numbers == 0 && std::none_of(record.cells.begin(), record.cells.end(), may_be_number)) {
      likeness.has_names = true;
    }
    for (const std::string& cell : record.cells) {
      if (!holds_a_number(cell)) continue;
      likeness.digits += std::count_if(cell.begin(), cell.end(), [](char each) { return each >= '0' && each <= '9'; });
      ++likeness.numbers;
    }
  }
  return likeness;
}

}  // namespace

char find_delimiter(const std::vector<Line>& sample, bool one_line_each) {
  std::string candidates = ",\t;| ";
  std::erase_if(candidates, [&sample](char delimiter) {
    const std::string_view marks = delimiter == ' ' ? " \t" : std::string_view(&delimiter, 1);
    return std::none_of(sample.begin(), sample.end(), [marks](const Line& line) {
      return line.text.find(marks.front()) != std::string::npos || line.text.find(marks.back()) != std::string::npos;
    });
  });
  if (candidates.size() == 1 && candidates != " ") return candidates.front();
  if (!candidates.starts_with(',')) candidates.insert(0, ",");  // For a single column, under a title with spaces.

  char best = ',';
  TableLikeness most;
  for (const char delimiter : candidates) {
    const TableLikeness likeness = table_likeness(split_records(sample, delimiter, one_line_each));
    if (likeness <= most) continue;
    most = likeness;
    best = delimiter;
  }
  return best;
}

std::size_t usual_width(const std::vector<Record>& records) {
  std::map<std::size_t, std::ptrdiff_t> numbers{{0, 0}};
  for (const Record& record : records) {
    numbers[record.cells.size()] += std::count_if(record.cells.begin(), record.cells.end(), holds_a_number);
  }
  const auto fewer = [](const auto& left, const auto& right) { return left.second < right.second; };
  return std::max_element(numbers.begin(), numbers.end(), fewer)->first;
}

void find_decimal_mark(const std::vector<Record>& records, const ReadOptions& options, Dialect& dialect) {
  dialect.decimal = options.decimal.value_or('.');
  dialect.decimal_known = true;
  if (options.decimal) return;

  std::ptrdiff_t points = 0;
  std::ptrdiff_t commas = 0;
  std::optional<Line> doubtful;
  for (const Record& record : records) {
    for (const std::string& cell : record.cells) {
      const std::optional<double> by_point = parse_number(cell, with_point);
      const std::optional<double> by_comma = parse_number(cell, with_comma);
      points += by_point && !by_comma ? 1 : 0;
      commas += by_comma && !by_point ? 1 : 0;
      // 1.234 is in doubt only beside semicolons, which are what spreadsheets with a decimal comma write.
      const bool in_doubt = dialect.delimiter == ';' || cell.find(',') != std::string::npos;
      if (!doubtful && by_point && by_comma && *by_point != *by_comma && in_doubt) doubtful = {record.line, cell};
    }
  }
  if (points + commas == 0 && !doubtful && dialect.delimiter != ',') doubtful = grouped_among_whole(records);
  if (points + commas > 0) {
    dialect.decimal = commas > points ? ',' : '.';
  } else if (options.saved && options.saved->dialect.decimal_known) {
    dialect.decimal = options.saved->dialect.decimal;
  } else if (doubtful) {
    throw TableError("line ", doubtful->number, ": ", in_quotes(doubtful->text),
                     " can be read two ways; say which with ", "--decimal point (",
                     *parse_number(doubtful->text, with_point), ") or --decimal comma (",
                     *parse_number(doubtful->text, with_comma), ")");
  } else {
    dialect.decimal_known = false;
  }
}

}  // namespace reprocs::cli
