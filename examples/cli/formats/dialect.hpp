#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "cell_splitter.hpp"
#include "row_reader.hpp"

namespace reprocs::cli {

/// The delimiter under which a header fits the rows, and the most digits fall into numbers.
char find_delimiter(const std::vector<Line>& sample, bool one_line_each);

/// The number of cells in the records that hold the most numbers; 0 if there are no numbers.
std::size_t usual_width(const std::vector<Record>& records);

/// Sets the decimal mark from the cells that can be read only one way. Throws TableError if all can be read two ways.
void find_decimal_mark(const std::vector<Record>& records, const ReadOptions& options, Dialect& dialect);

}  // namespace reprocs::cli
