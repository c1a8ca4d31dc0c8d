#pragma once

#include "layout.hpp"
#include "line_reader.hpp"
#include "row_reader.hpp"

namespace reprocs::cli {

/// Works out a text table's layout from its first lines, and leaves `lines` at the first row of data.
/// From a live stream it takes as few lines as it can.
Layout read_table_start(LineReader& lines, const ReadOptions& options, bool live);

}  // namespace reprocs::cli
