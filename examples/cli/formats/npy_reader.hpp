#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "input_file.hpp"
#include "npy_header.hpp"
#include "npy_types.hpp"
#include "row_reader.hpp"

namespace reprocs::cli {

inline constexpr std::uint64_t most_npy_columns = 1 << 24;

/// Streams an array whose first axis is time. The other axes are flattened, the last varying fastest.
class NpyReader final : public RowReader {
 public:
  NpyReader(InputFile& input, const ReadOptions& options);

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] bool live() const override { return false; }
  bool read(Block& block) override;

 private:
  void measure_array();
  void read_values(std::size_t count, double* values);
  void read_rows(std::size_t count, double* values);
  void load_stripe();
  void sort_columns(Block& block) const;
  void refuse_infinity(const Block& block) const;
  [[noreturn]] void refuse_cut(std::uint64_t size) const;

  InputFile& input_;
  NpyHeader header_;
  NpyType type_;
  Layout layout_;
  bool plain_ = true;
  std::uint64_t data_start_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t columns_ = 1;
  std::uint64_t next_row_ = 0;
  std::vector<char> bytes_;
  std::vector<double> unsorted_;

  // In Fortran order a column's values are adjacent, so a stripe of many rows is read at a time.
  std::vector<double> stripe_;
  std::uint64_t stripe_start_ = 0;
  std::uint64_t stripe_rows_ = 0;
};

}  // namespace reprocs::cli
