#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cell_splitter.hpp"
#include "row_reader.hpp"

namespace reprocs::cli {

/// Where a table lies among the first lines of a file.
struct Outline {
  std::size_t width = 0;
  std::vector<std::string> header;    ///< Empty if there is none.
  std::vector<std::int64_t> skipped;  ///< The lines of titles, comments and units.
  std::int64_t first_line = 0;        ///< Of the data.
  std::vector<Record> rows;           ///< The well-formed data rows of the sample.
};

/// Throws TableError if there are no numbers, or if the first row may be either a header or data.
Outline find_outline(std::vector<Record> records, const Dialect& dialect, const ReadOptions& options);

/// Whether the record has `width` cells, apart from empty ones at its end.
bool fits(const Record& record, std::size_t width);

/// Whether the record is a remark that begins with '#'.
bool is_comment(const Record& record, std::size_t width);

/// Whether most of the record's cells are the names of a saved layout.
bool repeats_names(const Record& record, const Layout& saved);

}  // namespace reprocs::cli
