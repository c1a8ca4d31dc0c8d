#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "examples/cli/formats/row_reader.hpp"
#include "examples/cli/formats/row_writer.hpp"
#include "examples/cli/messages.hpp"
#include "memory_file.hpp"

namespace reprocs::cli::fuzz {

/// Reads the bytes as the command would, and writes them out as text. They may be refused, but only with a message.
inline void copy_rows(std::string_view bytes, const ReadOptions& options) {
  std::cerr.setstate(std::ios::failbit);
  try {
    InputFile input(memory_file(bytes));
    const std::unique_ptr<RowReader> reader = open_reader(input, options);
    const Layout& layout = reader->layout();
    OutputFile nowhere("/dev/null");
    const std::unique_ptr<RowWriter> writer = open_writer(nowhere, layout, {"out.csv", "in"});
    for (Block block; reader->read(block);) {
      for (std::size_t row = 0; row < block.rows; ++row) {
        const std::span<const double> values(&block.values[row * layout.channels()], layout.channels());
        if (std::any_of(values.begin(), values.end(), [](double value) { return std::isinf(value); })) std::abort();
        static_cast<void>(layout.timestamp(block.text[row]));
        writer->write(values, block.text[row]);
      }
    }
  } catch (const DataError&) {
  } catch (const UsageError&) {
  }
}

}  // namespace reprocs::cli::fuzz
