#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <iconv.h>

#include "input_file.hpp"

namespace reprocs::cli {

inline constexpr std::size_t longest_line = 64 << 20;

struct Line {
  std::int64_t number = 0;  ///< From 1.
  std::string text;
  std::string_view end = "\n";
};

/// Cuts an input into lines at LF, CRLF or CR. A byte-order mark is removed, and UTF-16 becomes UTF-8.
class LineReader {
 public:
  /// If `live`, a line is returned at its CR, with no wait for an LF.
  LineReader(InputFile& input, bool live);

  /// The next line, valid until the next call, or nothing at the end.
  std::optional<std::string_view> next();
  /// Whether `next` would return without waiting.
  bool has_line();
  /// Makes `next` return these lines first.
  void put_back(std::vector<Line> lines);

  /// The number of the line last returned.
  [[nodiscard]] std::int64_t number() const { return number_; }
  /// What ended it, which belongs to the text if it lies inside quotes.
  [[nodiscard]] std::string_view line_end() const { return line_end_; }
  [[nodiscard]] bool saw_carriage_return() const { return saw_carriage_return_; }
  [[nodiscard]] bool saw_byte_order_mark() const { return saw_byte_order_mark_; }

 private:
  bool find_line_end();
  bool fill();
  void append_decoded(std::string_view bytes);

  InputFile& input_;
  bool live_;
  std::unique_ptr<void, int (*)(iconv_t)> decoder_{nullptr, iconv_close};
  std::string undecoded_;
  std::vector<char> chunk_;
  std::string buffer_;
  std::size_t start_ = 0;    ///< Of the next line.
  std::size_t scanned_ = 0;  ///< No line ends between `start_` and here.
  std::deque<Line> put_back_;
  Line replayed_;
  std::int64_t lines_read_ = 0;
  std::int64_t number_ = 0;
  std::string_view line_end_;
  bool after_carriage_return_ = false;
  bool saw_carriage_return_ = false;
  bool saw_byte_order_mark_ = false;
};

}  // namespace reprocs::cli
