#include "row_reader.hpp"

#include <algorithm>

#include "npy_header.hpp"
#include "npy_reader.hpp"
#include "table_reader.hpp"

namespace reprocs::cli {

std::size_t Block::reserve(std::size_t channels) {
  constexpr std::size_t values_in_cache = 1 << 15;
  constexpr std::size_t most_values = 1 << 26;
  const std::size_t for_products = std::clamp<std::size_t>(most_values / channels, 1, 32);
  const std::size_t capacity = std::clamp<std::size_t>(values_in_cache / channels, for_products, 1024);
  rows = 0;
  values.resize(capacity * channels);
  text.resize(capacity);
  return capacity;
}

std::unique_ptr<RowReader> open_reader(InputFile& input, const ReadOptions& options) {
  if (input.name().ends_with(".npy") || input.starts_with(npy_magic)) {
    return std::make_unique<NpyReader>(input, options);
  }
  return std::make_unique<TableReader>(input, options);
}

}  // namespace reprocs::cli
