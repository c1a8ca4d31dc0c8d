#include "layout.hpp"

#include "cells.hpp"

namespace reprocs::cli {

std::string Layout::timestamp(const TextCells& text) const {
  std::string stamp;
  for (const std::size_t column : time_columns) {
    const auto end = channel_of.begin() + static_cast<std::ptrdiff_t>(column);
    if (!stamp.empty()) stamp += ' ';
    stamp += trimmed(text[static_cast<std::size_t>(std::count(channel_of.begin(), end, passes_through))]);
  }
  return stamp;
}

}  // namespace reprocs::cli
