#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <csv.h>

#include "line_reader.hpp"

namespace reprocs::cli {

inline constexpr std::size_t most_table_columns = 1'000'000;

struct Cell {
  std::string_view text;  ///< What the quotes enclose, or else all between the delimiters.
  bool quoted = false;

  /// Without the spaces that line up a column.
  [[nodiscard]] std::string_view unpadded() const {
    std::string_view rest = text;
    while (!quoted && (rest.starts_with(' ') || rest.starts_with('\t'))) rest.remove_prefix(1);
    while (!quoted && (rest.ends_with(' ') || rest.ends_with('\t'))) rest.remove_suffix(1);
    return rest;
  }
};

/// Cuts rows into cells, a line at a time so that every row has a line number. Quoted cells are libcsv's to read.
/// The others are not, since it would trim them, and copy each byte.
class CellSplitter {
 public:
  explicit CellSplitter(char delimiter);
  CellSplitter(const CellSplitter&) = delete;
  CellSplitter& operator=(const CellSplitter&) = delete;
  ~CellSplitter() { csv_free(&parser_); }

  /// Calls take(cell) for each cell that ends on this line. Returns false if a quoted cell goes on in the next one.
  template <class Take>
  bool split(std::string_view line, std::string_view line_end, Take take) {
    for (std::size_t start = 0; start <= line.size();) {
      const std::size_t end = next_delimiter(line, start);
      const Cell piece{line.substr(start, end - start)};
      const std::string_view content = piece.unpadded();
      if (in_quotes_ || content.starts_with('"')) {
        const std::string_view after = end < line.size() ? line.substr(end, 1) : line_end;
        if (const std::optional<std::string_view> text = unquote(piece.text, after)) take(Cell{*text, true});
      } else if (!content.empty() || (delimiter_ != ' ' && piece.text.size() < line.size())) {
        take(piece);
      }
      start = end + 1;
    }
    return !in_quotes_;
  }

  /// Forgets an unfinished row.
  void reset();

 private:
  [[nodiscard]] std::size_t next_delimiter(std::string_view line, std::size_t start) const {
    if (delimiter_ != ' ') return std::min(line.find(delimiter_, start), line.size());
    while (start < line.size() && line[start] != ' ' && line[start] != '\t') ++start;
    return start;
  }

  /// Takes the next piece of a quoted cell, and the delimiter or line end after it. Returns the cell if that ends it.
  std::optional<std::string_view> unquote(std::string_view piece, std::string_view after);

  csv_parser parser_{};
  char delimiter_;
  bool in_quotes_ = false;
};

/// One row of text, split.
struct Record {
  std::int64_t line = 0;
  std::vector<std::string> cells;  ///< Unpadded, and cut off just past `most_table_columns`.
  bool closed = true;              ///< False if it ends inside quotes.
  bool begins_quoted = false;
};

/// Blank lines give no record. With `one_line_each`, a quoted cell cannot span lines.
std::vector<Record> split_records(const std::vector<Line>& lines, char delimiter, bool one_line_each);

}  // namespace reprocs::cli
