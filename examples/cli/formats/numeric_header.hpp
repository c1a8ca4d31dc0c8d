#pragma once

#include <cstddef>
#include <vector>

#include "cell_splitter.hpp"
#include "layout.hpp"

namespace reprocs::cli {

/// Whether `records[first]`, which holds numbers, is a header all the same: names can be ids or wavelengths.
/// `numeric` marks the columns of numbers. Throws TableError if the record is unlike the rest, but not plainly a
/// header.
bool is_numeric_header(const std::vector<Record>& records, std::size_t first, const std::vector<bool>& numeric,
                       const Dialect& dialect);

}  // namespace reprocs::cli
