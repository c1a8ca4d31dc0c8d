#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include <csv.h>

#include "line_reader.hpp"

namespace reprocs::cli {

inline constexpr std::size_t most_table_columns = 1'000'000;

/// libcsv, fed a line at a time so that every row has a line number.
class CellSplitter {
 public:
  explicit CellSplitter(char delimiter);
  CellSplitter(const CellSplitter&) = delete;
  CellSplitter& operator=(const CellSplitter&) = delete;
  ~CellSplitter() { csv_free(&parser_); }

  /// Calls take(cell) for each cell that ends on this line. Returns false if a quoted cell goes on in the next one.
  template <class Take>
  bool split(std::string_view line, Take take) {
    struct Context {
      Take& take;
      bool merges_spaces;
      bool row_ended;
      std::exception_ptr failure;
    } context{take, delimiter_ == ' ', false, nullptr};
    const auto on_cell = [](void* text, std::size_t size, void* data) {
      Context& call = *static_cast<Context*>(data);
      if (text == nullptr && call.merges_spaces) return;
      try {
        call.take(text == nullptr ? std::string_view("") : std::string_view(static_cast<const char*>(text), size));
      } catch (...) {  // It must not unwind through C.
        call.failure = std::current_exception();
      }
    };
    const auto on_row = [](int /*terminator*/, void* data) { static_cast<Context*>(data)->row_ended = true; };
    for (const std::string_view part : {with_plain_spaces(line), std::string_view("\n")}) {
      if (csv_parse(&parser_, part.data(), part.size(), on_cell, on_row, &context) < part.size()) {
        throw std::bad_alloc();
      }
    }
    if (context.failure) std::rethrow_exception(context.failure);
    return context.row_ended;
  }

  /// Forgets an unfinished row.
  void reset() { csv_fini(&parser_, nullptr, nullptr, nullptr); }

 private:
  std::string_view with_plain_spaces(std::string_view line);

  csv_parser parser_{};
  char delimiter_;
  std::string spaced_;
};

/// One row of text, split.
struct Record {
  std::int64_t line = 0;
  std::vector<std::string> cells;  ///< Cut off just past `most_table_columns`.
  bool closed = true;              ///< False if it ends inside quotes.
};

/// Blank lines give no record. With `one_line_each`, a quoted cell cannot span lines.
std::vector<Record> split_records(const std::vector<Line>& lines, char delimiter, bool one_line_each);

}  // namespace reprocs::cli
