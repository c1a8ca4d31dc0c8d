#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

namespace reprocs::cli {

/// How a text table is written.
struct Dialect {
  char delimiter = ',';  ///< A space stands for any run of spaces and tabs.
  char decimal = '.';
  bool decimal_known = false;  ///< Only then may digits be grouped, since 1,234 has two readings.
  bool crlf = false;
  bool byte_order_mark = false;
};

/// The cells of one row that are not channels, from left to right.
using TextCells = std::vector<std::string>;

/// What the columns of an input are. Each is a channel of the model, or passes through to text outputs.
struct Layout {
  static constexpr std::size_t passes_through = std::numeric_limits<std::size_t>::max();

  Dialect dialect;
  bool has_header = false;
  std::vector<std::string> header;         ///< A cell for each column; empty if the columns never had names.
  std::vector<std::size_t> channel_of;     ///< For each column.
  std::vector<std::size_t> time_columns;   ///< One, or a date and a time of day.
  std::vector<std::string> channel_names;  ///< After a restart, some of these may have no column.
  std::vector<double> markers{};           ///< Numbers that mean "no reading".

  [[nodiscard]] std::size_t columns() const { return channel_of.size(); }
  [[nodiscard]] std::size_t channels() const { return channel_names.size(); }
  [[nodiscard]] bool is_channel(std::size_t column) const { return channel_of[column] != passes_through; }

  /// A column with no name goes by its position, from 0.
  [[nodiscard]] std::string name(std::size_t column) const {
    return header.empty() || header[column].empty() ? std::to_string(column) : header[column];
  }

  /// The channels that have a column, from left to right.
  [[nodiscard]] std::vector<std::size_t> channels_in_order() const {
    std::vector<std::size_t> order = channel_of;
    std::erase(order, passes_through);
    return order;
  }

  /// Whether the columns are just the channels, in order.
  [[nodiscard]] bool is_plain() const {
    return columns() == channels() && std::is_sorted(channel_of.begin(), channel_of.end()) && is_channel(columns() - 1);
  }

  /// Empty if the table has none.
  [[nodiscard]] std::string timestamp(const TextCells& text) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive("decimal", dialect.decimal);
    archive("decimal_known", dialect.decimal_known);
    archive("header", header);
    archive("channel_of", channel_of);
    archive("time_columns", time_columns);
    archive("channel_names", channel_names);
    archive("markers", markers);
    const auto in_range = [this](std::size_t channel) { return channel == passes_through || channel < channels(); };
    const auto is_text = [this](std::size_t column) { return column < columns() && !is_channel(column); };
    archive.expect((header.empty() || header.size() == columns()) && channels() > 0 &&
                       (dialect.decimal == '.' || dialect.decimal == ',') &&
                       std::all_of(channel_of.begin(), channel_of.end(), in_range) &&
                       std::all_of(time_columns.begin(), time_columns.end(), is_text),
                   "the table's columns");
  }
};

}  // namespace reprocs::cli
