#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input_file.hpp"
#include "layout.hpp"

namespace reprocs::cli {

/// What the user has said about the input. The rest is worked out from its first lines.
struct ReadOptions {
  std::optional<char> delimiter{};
  std::optional<char> decimal{};
  std::optional<bool> header{};
  std::int64_t skip_lines = 0;
  std::vector<std::string> columns{};  ///< Names, or ranges of them such as "a..d".
  std::vector<std::string> drop{};
  std::vector<double> missing{};  ///< Numbers that mean "no reading".
  std::string time{};
  bool no_time = false;
  bool transpose = false;
  std::optional<bool> lenient{};  ///< A bad line or cell becomes a gap. By default only in a live stream.
  std::optional<Layout> saved{};  ///< From a saved state, whose channels the columns must be matched to.
};

/// Consecutive rows of the input.
struct Block {
  std::size_t rows = 0;
  std::vector<double> values;   ///< Row after row, a value for each channel. NaN is a gap.
  std::vector<TextCells> text;  ///< For each row.

  /// Makes room for as many rows as keep a block in the cache, yet let the tracker use matrix products.
  /// Returns that number.
  std::size_t reserve(std::size_t channels);
};

class RowReader {
 public:
  virtual ~RowReader() = default;

  [[nodiscard]] virtual const Layout& layout() const = 0;

  /// Whether rows are answered as they arrive: true for text on standard input or from a pipe.
  [[nodiscard]] virtual bool live() const = 0;

  /// Replaces the block's rows with the next ones. Returns false at the end of the input.
  virtual bool read(Block& block) = 0;
};

/// Reads the start of a `.npy` file or a text table. Throws DataError if it is unusable or ambiguous.
std::unique_ptr<RowReader> open_reader(InputFile& input, const ReadOptions& options);

}  // namespace reprocs::cli
