#pragma once

#include <cstddef>
#include <vector>

#include "cell_splitter.hpp"
#include "layout.hpp"

namespace reprocs::cli {

enum class ColumnKind {
  readings,
  text,
  timestamps,
  named_clock,  ///< Numbers, under a name such as "time" or "index".
  counter,      ///< A first column that runs like a clock or an index, but is not named as one.
  with_units,   ///< Such as "12 kg" or "45%".
};

/// What a column holds, judging by its name and some rows.
ColumnKind profile_column(const Layout& layout, const std::vector<Record>& rows, std::size_t column);

/// Tells the user what was assumed about a column, or throws TableError where an assumption is not safe.
void explain_column(const Layout& layout, const std::vector<Record>& rows, std::size_t column, ColumnKind kind);

}  // namespace reprocs::cli
