#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cell_splitter.hpp"
#include "line_reader.hpp"
#include "long_form.hpp"
#include "row_reader.hpp"

namespace reprocs::cli {

/// Streams the rows of a text table.
class TableReader final : public RowReader {
 public:
  TableReader(InputFile& input, const ReadOptions& options);

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] bool live() const override { return live_; }
  bool read(Block& block) override;

 private:
  /// One row while its cells arrive.
  struct Row {
    double* values;
    TextCells& text;
    std::int64_t line;
    std::size_t cells = 0;
    std::size_t numbers = 0;
    std::size_t names = 0;  ///< Cells that are not numbers, and repeat the header.
    bool overfull = false;
    bool closed = false;
    bool begins_quoted = false;
    std::string first_cell{};  ///< Kept only if it is not a number.
    std::optional<std::size_t> bad_column{};
    std::string bad_cell{};
  };

  void read_rows(Block& block);
  void split(std::string_view line, Row& row);
  void take_cell(const Cell& cell, Row& row);
  bool parse_other_number(std::string_view cell, double& value);
  std::optional<double> settle_on_comma(std::string_view cell);
  void take_other_cell(const Cell& cell, std::size_t column, Row& row) const;
  bool is_comment(const Row& row);
  [[nodiscard]] bool is_filler(const Row& row) const;
  [[nodiscard]] bool is_whole(const Row& row) const { return row.cells >= layout_.columns() && !row.overfull; }
  void reject_cell(const Row& row);
  void check(Row& row);
  void reject(const std::string& problem, std::string_view remedy);
  [[nodiscard]] std::string place(std::int64_t line, std::size_t column) const;

  std::string name_;
  bool live_;
  bool lenient_;
  LineReader lines_;
  Layout layout_;
  CellSplitter splitter_;
  std::size_t text_columns_;
  std::optional<LongFormWatch> long_form_;
  bool stamps_have_digits_ = false;
  bool saw_empty_row_ = false;
  bool saw_commented_row_ = false;
  std::int64_t problems_ = 0;
};

}  // namespace reprocs::cli
