#include "outline.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "cells.hpp"
#include "dialect.hpp"
#include "examples/cli/messages.hpp"
#include "numeric_header.hpp"

namespace reprocs::cli {
namespace {

/// Sorts the first records of a file into titles, a header and data.
class OutlineSearch {
 public:
  OutlineSearch(std::vector<Record> records, const Dialect& dialect, const ReadOptions& options)
      : records_(std::move(records)), dialect_(dialect), options_(options), width_(usual_width(records_)) {
    if (width_ > most_table_columns) throw TableError("more than ", most_table_columns, " columns, which is the limit");
    drop_trailing_delimiters();
    find_first_full_row();
    find_numeric_columns();
  }

  Outline finish() && {
    Outline outline;
    outline.width = width_;
    const std::optional<std::size_t> header = find_header();
    std::size_t first = header ? *header + 1 : 0;
    while (first < first_full_ && is_remark(first, header.has_value())) ++first;
    if (first == records_.size()) throw TableError("there are no rows under the header");

    if (header) outline.header = as_header(records_[*header]).cells;
    outline.header.resize(header ? width_ : 0);
    outline.first_line = records_[first].line;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (i < first && i != header) outline.skipped.push_back(records_[i].line);
      if (i >= first && is_row(records_[i])) outline.rows.push_back(std::move(records_[i]));
    }
    return outline;
  }

 private:
  [[nodiscard]] bool is_row(const Record& record) const { return fits(record, width_) && !is_comment(record, width_); }

  /// Counts among the columns that hold numbers, once those are known.
  [[nodiscard]] std::size_t count(const Record& record, CellKind kind) const {
    std::size_t found = 0;
    for (std::size_t column = 0; column < record.cells.size(); ++column) {
      const bool counts = column >= numeric_.size() || numeric_[column];
      if (counts && kind_of(record.cells[column], dialect_) == kind) ++found;
    }
    return found;
  }

  void drop_trailing_delimiters() {
    std::size_t used = options_.saved && options_.saved->columns() == width_ ? width_ : 0;
    for (const Record& record : records_) {
      for (std::size_t column = used; column < std::min(width_, record.cells.size()); ++column) {
        if (!record.cells[column].empty()) used = column + 1;
      }
    }
    width_ = used;
  }

  /// The first row with at least half as many numbers as any has.
  void find_first_full_row() {
    std::vector<std::size_t> numbers;
    for (const Record& record : records_) numbers.push_back(is_row(record) ? count(record, CellKind::number) : 0);
    const std::size_t most = numbers.empty() ? 0 : *std::max_element(numbers.begin(), numbers.end());
    if (most == 0) refuse_for_lack_of_numbers();
    while (2 * numbers[first_full_] < most) ++first_full_;
  }

  [[noreturn]] void refuse_for_lack_of_numbers() const {
    for (const Record& record : records_) {
      const auto cell = std::find_if(record.cells.begin(), record.cells.end(), has_unit);
      if (!is_row(record) || cell == record.cells.end()) continue;
      throw TableError("line ", record.line, ": the cells hold units or marks beside their numbers, as in ",
                       in_quotes(*cell), "; remove those, or move them to the header");
    }
    throw TableError("found no rows of numbers; --delimiter, --decimal and --skip-lines say how a table is written");
  }

  void find_numeric_columns() {
    std::vector<bool> numeric(width_);
    for (std::size_t i = first_full_; i < records_.size(); ++i) {
      if (!is_row(records_[i])) continue;
      for (std::size_t column = 0; column < width_; ++column) {
        if (!numeric[column]) numeric[column] = parse_number(records_[i].cells[column], dialect_).has_value();
      }
    }
    numeric_ = std::move(numeric);
  }

  /// NumPy begins a header with "# ", and R leaves out the name of the column of row labels.
  [[nodiscard]] Record as_header(Record record) const {
    std::vector<std::string>& cells = record.cells;
    if (cells.size() == width_ + 1 && cells.front() == "#") cells.erase(cells.begin());
    if (!cells.empty() && !record.begins_quoted && cells.front().starts_with("# ")) cells.front().erase(0, 2);
    const bool labelled = !numeric_.front() || records_[first_full_].cells.front() == "1";
    if (cells.size() + 1 == width_ && labelled) cells.insert(cells.begin(), "");
    return record;
  }

  /// The different cells above the numeric columns, if the record could be a header.
  [[nodiscard]] std::size_t distinct_names(const Record& record) const {
    const Record header = as_header(record);
    if (!fits(header, width_) || count(header, CellKind::text) == 0 || begins_annotation(header.cells.front()))
      return 0;
    std::set<std::string_view> names;
    std::size_t unnamed = 0;
    std::size_t named = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      if (!numeric_[column] || (column == 0 && header.cells[column].empty())) continue;  // An index has no name.
      ++(header.cells[column].empty() ? unnamed : named);
      if (!header.cells[column].empty()) names.insert(header.cells[column]);
    }
    return named > unnamed ? names.size() : 0;
  }

  [[nodiscard]] std::optional<std::size_t> find_header() const {
    if (options_.header == false) return std::nullopt;
    std::optional<std::size_t> header;
    std::pair<std::size_t, std::size_t> most;
    for (std::size_t i = 0; i <= first_full_; ++i) {
      if (options_.saved && is_row(records_[i]) && repeats_names(records_[i], *options_.saved)) return i;
      const std::size_t names = i < first_full_ ? distinct_names(records_[i]) : 0;
      // A logger's title can be as wide as its header, but holds serial numbers.
      const std::pair likeness{names, names == 0 ? 0 : width_ - count(as_header(records_[i]), CellKind::number)};
      if (likeness > most) header = i;
      most = std::max(most, likeness);
    }
    if (header) return header;
    if (first_full_ > 0) refuse_header_of_other_width(records_[first_full_ - 1]);
    const bool forced = options_.header.has_value();
    if (forced || (!options_.saved && is_numeric_header(records_, first_full_, numeric_, dialect_))) return first_full_;
    return std::nullopt;
  }

  void refuse_header_of_other_width(const Record& record) const {
    const std::size_t names = count(record, CellKind::text);
    if (dialect_.delimiter == ' ' || fits(record, width_) || is_comment(record, width_)) return;
    if (names < 2 || 2 * names < width_ || count(record, CellKind::number) > 0) return;
    throw TableError("line ", record.line, " has ", record.cells.size(), " names, but the rows under it have ", width_,
                     " cells; if it is not a header, give --no-header");
  }

  /// A title, a comment, a line of units or a rule, as against a row with many gaps.
  [[nodiscard]] bool is_remark(std::size_t position, bool under_header) const {
    const Record& record = records_[position];
    if (is_comment(record, width_) || !record.closed) return true;
    const bool has_numbers = count(record, CellKind::number) > 0;
    const bool has_time = fits(record, width_) && !numeric_.front() && looks_like_timestamp(record.cells.front());
    if (under_header && (has_numbers || has_time)) return false;
    if (under_header && !numeric_.front() && looks_like_timestamp(records_[first_full_].cells.front())) return true;
    if (!under_header && position > 0 && fits(record, 0)) return true;  // An empty row below a title.
    return count(record, CellKind::text) > 0 || (!has_numbers && !fits(record, width_));
  }

  std::vector<Record> records_;
  const Dialect& dialect_;
  const ReadOptions& options_;
  std::size_t width_;
  std::size_t first_full_ = 0;
  std::vector<bool> numeric_;
};

}  // namespace

Outline find_outline(std::vector<Record> records, const Dialect& dialect, const ReadOptions& options) {
  return OutlineSearch(std::move(records), dialect, options).finish();
}

bool fits(const Record& record, std::size_t width) {
  return record.closed && record.cells.size() >= width &&
         std::all_of(record.cells.begin() + static_cast<std::ptrdiff_t>(width), record.cells.end(),
                     [](const std::string& cell) { return cell.empty(); });
}

bool is_comment(const Record& record, std::size_t width) {
  const bool whole = fits(record, width);
  return !record.cells.empty() && begins_comment(record.cells.front(), whole) && !(record.begins_quoted && whole);
}

bool repeats_names(const Record& record, const Layout& saved) {
  std::set<std::string_view> unseen(saved.header.begin(), saved.header.end());
  unseen.erase("");
  std::size_t repeated = 0;
  for (const std::string& cell : record.cells) repeated += unseen.erase(cell);
  return 2 * repeated > record.cells.size();
}

}  // namespace reprocs::cli
