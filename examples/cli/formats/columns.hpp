#pragma once

#include <vector>

#include "cell_splitter.hpp"
#include "layout.hpp"
#include "row_reader.hpp"

namespace reprocs::cli {

/// Decides which columns are channels and which hold the time, from the options, a saved layout and some rows.
/// `layout` comes with its dialect, its header and the size of `channel_of`. An array gives no rows.
void assign_columns(Layout& layout, const std::vector<Record>& rows, const ReadOptions& options);

/// Marks those that `--drop` names.
std::vector<bool> dropped_columns(const Layout& layout, const ReadOptions& options);

}  // namespace reprocs::cli
