#include "npy_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <reprocs/core/finite.hpp>

#include "cells.hpp"
#include "columns.hpp"
#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

/// Where a flattened column lies among the columns of an array in Fortran order.
std::uint64_t fortran_position(std::uint64_t column, const std::vector<std::uint64_t>& shape) {
  std::uint64_t position = 0;
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    position = position * shape[axis] + column % shape[axis];
    column /= shape[axis];
  }
  return position;
}

}  // namespace

NpyReader::NpyReader(InputFile& input, const ReadOptions& options)
    : input_(input), header_(read_npy_header(input)), data_start_(input.position()) {
  const std::optional<NpyType> type = find_npy_type(header_.type);
  if (!type) {
    throw DataError(input.name(), " holds values of type ", in_quotes(header_.type),
                    "; only booleans, integers and floats of up to 8 bytes can be read");
  }
  type_ = *type;
  if (options.transpose) {
    std::reverse(header_.shape.begin(), header_.shape.end());
    header_.fortran_order = !header_.fortran_order;
  }
  measure_array();
  header_.fortran_order = header_.fortran_order && rows_ > 1 && columns_ > 1;
  if (header_.fortran_order && !input.size()) {
    throw DataError(input.name(), " is stored column by column, which a pipe cannot stream; give it as a file");
  }
  layout_.channel_of.resize(columns_);
  assign_columns(layout_, {}, options);
  plain_ = layout_.is_plain();
}

void NpyReader::measure_array() {
  const std::vector<std::uint64_t>& shape = header_.shape;
  if (shape.empty() || std::count(shape.begin(), shape.end(), 0) > 0) throw DataError(input_.name(), " holds no rows");
  rows_ = shape.front();
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] > most_npy_columns / columns_) {
      throw DataError(input_.name(), " has more than ", most_npy_columns, " values in a row, which is the limit");
    }
    columns_ *= shape[axis];
  }
  const std::uint64_t row_bytes = columns_ * type_.size;
  if (!input_.size()) return;
  const std::uint64_t held = *input_.size() - data_start_;
  if (held / row_bytes < rows_) refuse_cut(*input_.size());
  if (held > rows_ * row_bytes) {
    note(concat("ignoring ", count_of(static_cast<std::int64_t>(held - rows_ * row_bytes), "byte"),
                " after the array in ", input_.name()));
  }
}

bool NpyReader::read(Block& block) {
  block.rows = std::min<std::uint64_t>(block.reserve(layout_.channels()), rows_ - next_row_);
  if (plain_) {
    read_rows(block.rows, block.values.data());
  } else {
    block.rows = std::min(block.rows, std::max<std::size_t>(1, most_npy_columns / columns_));
    unsorted_.resize(block.rows * columns_);
    read_rows(block.rows, unsorted_.data());
    sort_columns(block);
  }
  refuse_infinity(block);
  return block.rows > 0;
}

void NpyReader::read_values(std::size_t count, double* values) {
  const std::size_t size = count * type_.size;
  if (!type_.is_native_double) bytes_.resize(size);
  char* const bytes = type_.is_native_double ? reinterpret_cast<char*>(values) : bytes_.data();
  if (input_.read(bytes, size) < size) refuse_cut(input_.position());
  if (!type_.is_native_double) type_.convert(bytes, count, values);
}

void NpyReader::read_rows(std::size_t count, double* values) {
  const std::uint64_t end = next_row_ + count;
  if (!header_.fortran_order) {
    read_values(count * columns_, values);
    next_row_ = end;
  }
  while (next_row_ < end) {
    if (next_row_ == stripe_start_ + stripe_rows_) load_stripe();
    const std::uint64_t run = std::min(end, stripe_start_ + stripe_rows_) - next_row_;
    for (std::uint64_t column = 0; column < columns_; ++column) {
      const double* const stored = &stripe_[column * stripe_rows_ + next_row_ - stripe_start_];
      for (std::uint64_t row = 0; row < run; ++row) values[row * columns_ + column] = stored[row];
    }
    values += run * columns_;
    next_row_ += run;
  }
}

void NpyReader::load_stripe() {
  constexpr std::uint64_t stripe_values = 1 << 21;
  const std::uint64_t rows_worth_a_read = std::min<std::uint64_t>(256, 2 * most_npy_columns / columns_);
  stripe_start_ = next_row_;
  stripe_rows_ = std::min(rows_ - next_row_, std::max(stripe_values / columns_, rows_worth_a_read));
  stripe_.resize(stripe_rows_ * columns_);
  for (std::uint64_t column = 0; column < columns_; ++column) {
    input_.seek(data_start_ + (fortran_position(column, header_.shape) * rows_ + next_row_) * type_.size);
    read_values(stripe_rows_, &stripe_[column * stripe_rows_]);
  }
}

void NpyReader::sort_columns(Block& block) const {
  std::fill(block.values.begin(), block.values.end(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t row = 0; row < block.rows; ++row) {
    block.text[row].clear();
    for (std::size_t column = 0; column < columns_; ++column) {
      const double value = unsorted_[row * columns_ + column];
      if (layout_.is_channel(column)) {
        block.values[row * layout_.channels() + layout_.channel_of[column]] = value;
      } else {
        append_number(block.text[row].emplace_back(), value, '.');
      }
    }
  }
}

void NpyReader::refuse_infinity(const Block& block) const {
  const std::size_t count = block.rows * layout_.channels();
  if (all_finite(block.values.data(), static_cast<Index>(count))) return;
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isinf(block.values[i])) continue;
    throw DataError(input_.name(), ": row ", next_row_ - block.rows + i / layout_.channels(), ", channel ",
                    printable(layout_.channel_names[i % layout_.channels()]), " is infinite; use NaN for a gap");
  }
}

void NpyReader::refuse_cut(std::uint64_t size) const {
  throw DataError(input_.name(), " is cut short: its header promises ", rows_, " rows of ", columns_ * type_.size,
                  " bytes, but only ", size - data_start_, " bytes follow");
}

}  // namespace reprocs::cli
