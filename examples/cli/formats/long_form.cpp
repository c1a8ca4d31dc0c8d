#include "long_form.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <utility>

#include "cells.hpp"
#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr std::int64_t first_judged_row = 128;  // Before that, a flag that flickers could pass for a key.
constexpr std::int64_t surveyed_rows = 1 << 14;
constexpr std::size_t early_rows = 64;
constexpr std::int64_t shortest_series = 8;
constexpr std::size_t most_keys = 32;
/// A row of long form has one reading, or a few such as a mean and its extremes, and perhaps an id and a position.
constexpr std::ptrdiff_t most_readings = 3;
constexpr std::size_t most_long_channels = 8;

std::size_t hash_of(const std::string& text) { return std::hash<std::string>()(text); }

bool ends_with_any(const std::string& name, std::initializer_list<std::string_view> endings) {
  return std::any_of(endings.begin(), endings.end(), [&name](std::string_view end) { return name.ends_with(end); });
}

bool names_an_id(const std::string& name) {
  return lower_case(name) == "id" || ends_with_any(name, {"_id", " id", "Id", "_ID", " ID", "rID", "gID", "eID"});
}

bool names_a_sensor(const std::string& name) {
  return names_an_id(name) || ends_with_any(lower_case(name), {"sensor", "tag", "name", "entity", "metric", "channel",
                                                               "station", "device", "field", "variable", "parameter"});
}

/// True to the times only for numbers, and for dates that begin with the year.
bool comes_before(const std::string& first, const std::string& second) {
  const std::optional<double> number = parse_number(first, {});
  return number ? number < parse_number(second, {}) : first < second;
}

}  // namespace

void LongFormWatch::add(const double* values, const TextCells& text) {
  if (!std::exchange(started_, true)) find_keys(text);
  if (keys_.empty()) return;
  const std::string stamp = layout_.timestamp(text);
  bool due = false;
  for (Key& key : keys_) {
    const std::string_view cell = cell_of(key, values, text);
    if (rows_ > 0 && cell != key.latest) {
      ++key.switches;
      const bool ends_a_series = key.switches * shortest_series <= rows_ && (key.is_label || key.switches == 1);
      if (ends_a_series && goes_back(stamp)) due = key.restarts_time = true;
    }
    key.latest = cell;
    if (rows_ < surveyed_rows) survey(key, values, stamp);
  }
  if (rows_ < surveyed_rows) stamps_.insert(hash_of(stamp));
  if (first_stamps_.size() < early_rows) first_stamps_.push_back(stamp);
  stamps_ascend_ = stamps_ascend_ && (rows_ == 0 || !comes_before(stamp, latest_stamp_));
  latest_stamp_ = stamp;
  ++rows_;
  const bool doubled = std::has_single_bit(static_cast<std::uint64_t>(rows_));
  if (due || (doubled && rows_ >= first_judged_row)) judge();
  // From here on only the first switches can tell, and the watch must cost little.
  if (doubled && rows_ >= surveyed_rows)
    std::erase_if(keys_, [](const Key& key) { return key.switches > shortest_series; });
}

void LongFormWatch::find_keys(const TextCells& text) {
  std::size_t position = 0;
  for (std::size_t column = 0; column < layout_.columns() && keys_.size() < most_keys; ++column) {
    const bool is_channel = layout_.is_channel(column);
    const bool is_label = names_an_id(layout_.name(column)) ||
                          (!is_channel && kind_of(text[position], layout_.dialect) == CellKind::text);
    const bool is_time = std::count(layout_.time_columns.begin(), layout_.time_columns.end(), column) > 0;
    const bool may_be_id = !layout_.time_columns.empty() && std::ssize(layout_.channel_names) <= most_readings + 1;
    if (!dropped_[column] && !is_time && (is_label || may_be_id)) keys_.push_back({column, position, is_label});
    position += is_channel ? 0U : 1U;
  }
}

/// For a channel, the bytes of its number.
std::string_view LongFormWatch::cell_of(const Key& key, const double* values, const TextCells& text) const {
  if (!layout_.is_channel(key.column)) return text[key.text_position];
  return {reinterpret_cast<const char*>(&values[layout_.channel_of[key.column]]), sizeof(double)};
}

void LongFormWatch::survey(Key& key, const double* values, const std::string& stamp) const {
  const std::size_t compared = layout_.channels() <= most_long_channels ? layout_.channels() : 0;
  const std::vector<double>& first =
      key.first_values.try_emplace(hash_of(key.latest), values, values + compared).first->second;
  key.varies.resize(compared);
  for (std::size_t channel = 0; channel < compared; ++channel) {
    const bool both_gaps = std::isnan(values[channel]) && std::isnan(first[channel]);
    if (values[channel] != first[channel] && !both_gaps) key.varies[channel] = true;
  }
  key.with_times.insert(hash_of(stamp + '\n' + key.latest));
}

/// To the table's start, and not just by the hour that ends summer time.
bool LongFormWatch::goes_back(const std::string& stamp) const {
  if (is_gap(stamp)) return false;
  const auto position = [this](const std::string& each) {
    return std::find(first_stamps_.begin(), first_stamps_.end(), each);
  };
  return position(stamp) < position(latest_stamp_) ||
         (stamps_ascend_ && comes_before(stamp, first_stamps_[first_stamps_.size() / 2]));
}

bool LongFormWatch::shows_long_form(const Key& key) const {
  const std::int64_t rows = std::min(rows_, surveyed_rows);
  const std::int64_t sensors = std::ssize(key.first_values);
  const std::ptrdiff_t readings =
      key.varies.empty() ? std::ssize(layout_.channel_names) : std::count(key.varies.begin(), key.varies.end(), true);
  if (key.restarts_time && readings <= most_readings) return true;
  if (key.switches == 0 || 2 * sensors > rows) return false;
  const bool named = key.is_label && names_a_sensor(layout_.name(key.column));
  if (named && readings <= 1) return true;

  // Two sensors in random order switch on half of the rows.
  const bool take_turns = 3 * key.switches >= rows_;
  // Most times have most sensors, and hardly any has one twice.
  const bool fill_a_grid = sensors > 1 && stamps_.size() > 1 && 2 * sensors * std::ssize(stamps_) <= 3 * rows &&
                           50 * std::ssize(key.with_times) >= 49 * rows;
  if (fill_a_grid) return take_turns || readings <= most_readings;
  return take_turns && key.is_label && rows >= shortest_series && readings <= (named ? most_readings : 1);
}

void LongFormWatch::judge() const {
  std::vector<std::string> keys;
  std::vector<std::string> readings = layout_.channel_names;
  for (const Key& key : keys_) {
    if (shows_long_form(key)) std::erase(readings, keys.emplace_back(layout_.name(key.column)));
  }
  if (keys.empty()) return;
  const std::vector<std::size_t>& times = layout_.time_columns;
  throw TableError("the table is in long form, which would mix its sensors; pivot it to a row for each ",
                   times.empty() ? "time" : in_quotes(layout_.name(times.front())), " and a column of ",
                   list_of(readings), " for each ", list_of(keys), ", or give --drop if that is only a label");
}

}  // namespace reprocs::cli
