#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "layout.hpp"

namespace reprocs::cli {

/// Refuses a table with a row for each time and sensor, whose sensors would be tracked as one channel. Some column, the
/// key, then says whose row it is. Rows sorted by sensor show that only where the second sensor begins, so every row
/// is watched. The methods throw TableError.
class LongFormWatch {
 public:
  /// No column that is `dropped` is taken for a key.
  LongFormWatch(const Layout& layout, std::vector<bool> dropped) : layout_(layout), dropped_(std::move(dropped)) {}

  void add(const double* values, const TextCells& text);
  /// Judges the rows so far. Call it at the end too.
  void judge() const;

 private:
  /// A column that may be the key.
  struct Key {
    std::size_t column = 0;
    std::size_t text_position = 0;
    bool is_label = false;  ///< It holds text or ids. Other numbers may be readings, and only the times can tell.
    std::string latest{};
    std::int64_t switches = 0;  ///< From one row to the next.
    bool restarts_time = false;
    // Over the surveyed rows. Text is kept as its hash, since a cell may be long.
    std::unordered_map<std::size_t, std::vector<double>> first_values{};  ///< For each of its values.
    std::unordered_set<std::size_t> with_times{};                         ///< Each pair of its value and a time.
    std::vector<bool> varies{};                                           ///< Channels that its value does not fix.
  };

  void find_keys(const TextCells& text);
  [[nodiscard]] std::string_view cell_of(const Key& key, const double* values, const TextCells& text) const;
  void survey(Key& key, const double* values, const std::string& stamp) const;
  [[nodiscard]] bool goes_back(const std::string& stamp) const;
  [[nodiscard]] bool shows_long_form(const Key& key) const;

  const Layout& layout_;
  std::vector<bool> dropped_;
  std::vector<Key> keys_;
  std::int64_t rows_ = 0;
  std::unordered_set<std::size_t> stamps_;
  std::vector<std::string> first_stamps_;
  std::string latest_stamp_;
  bool started_ = false;
  bool stamps_ascend_ = true;
};

}  // namespace reprocs::cli
