#include "columns.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "column_profile.hpp"
#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

std::vector<std::string> column_names(const Layout& layout) {
  std::vector<std::string> names;
  for (std::size_t column = 0; column < layout.columns(); ++column) names.push_back(layout.name(column));
  return names;
}

/// Marks the columns that an option names, singly or as "first..last".
std::vector<bool> chosen_columns(const std::vector<std::string>& names, const std::vector<std::string>& wanted,
                                 std::string_view option) {
  const auto position = [&](const std::string& name) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found != names.end()) return found - names.begin();
    throw UsageError(option, ": there is no column ", in_quotes(name), "; the columns are ", list_of(names));
  };
  std::vector<bool> chosen(names.size());
  for (const std::string& item : wanted) {
    const std::size_t dots = std::count(names.begin(), names.end(), item) > 0 ? std::string::npos : item.find("..");
    const auto first = position(item.substr(0, dots));
    const auto last = dots == std::string::npos ? first : position(item.substr(dots + 2));
    std::fill(chosen.begin() + std::min(first, last), chosen.begin() + std::max(first, last) + 1, true);
  }
  return chosen;
}

/// Such as the bounds of a database's query, which it repeats on each row.
bool holds_one_moment(const std::vector<Record>& rows, std::size_t column) {
  const std::string& first = rows.front().cells[column];
  return first.find(':') != std::string::npos &&
         std::all_of(rows.begin(), rows.end(), [&](const Record& row) { return row.cells[column] == first; });
}

/// The first column of timestamps, with the next if that adds the time of day. Failing that, the first clock or index.
std::vector<std::size_t> find_time_columns(const std::vector<ColumnKind>& kinds, const std::vector<Record>& rows) {
  auto found = std::find(kinds.begin(), kinds.end(), ColumnKind::timestamps);
  for (auto each = found; each != kinds.end(); each = std::find(each + 1, kinds.end(), ColumnKind::timestamps)) {
    if (holds_one_moment(rows, static_cast<std::size_t>(each - kinds.begin()))) continue;
    found = each;
    break;
  }
  if (found == kinds.end()) found = std::find(kinds.begin(), kinds.end(), ColumnKind::named_clock);
  if (found == kinds.end()) return {};
  const auto column = static_cast<std::size_t>(found - kinds.begin());
  const std::vector<std::string>& cells = rows.front().cells;
  const bool after_plain_date =  // Such as 20260301.
      column > 0 && kinds[column - 1] == ColumnKind::named_clock && cells[column - 1].size() == 8;
  if (after_plain_date && cells[column].find(':') <= 2) return {column - 1, column};
  const bool followed = column + 1 < kinds.size() && kinds[column + 1] == ColumnKind::timestamps;
  if (followed && cells[column].find(':') == std::string::npos) return {column, column + 1};
  return {column};
}

void require_untracked(const std::string& name, const Layout& saved) {
  if (std::find(saved.channel_names.begin(), saved.channel_names.end(), name) == saved.channel_names.end()) return;
  throw UsageError("the saved state tracks ", in_quotes(name), ", so it cannot be left out; name a new state file");
}

/// Which columns would be channels if there were no saved state. It also finds the time columns.
std::vector<bool> find_channels(Layout& layout, const std::vector<Record>& rows, const ReadOptions& options) {
  const std::vector<std::string> names = column_names(layout);
  const std::vector<bool> picked = chosen_columns(names, options.columns, "--columns");
  const std::vector<bool> dropped = chosen_columns(names, options.drop, "--drop");
  const std::vector<bool> timed =
      chosen_columns(names, options.time.empty() ? std::vector<std::string>() : std::vector{options.time}, "--time");
  const bool seeks_time = options.time.empty() && !options.no_time;

  std::vector<bool> channels(names.size());
  std::vector<ColumnKind> kinds;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const bool left_out = dropped[column] || timed[column] || (!options.columns.empty() && !picked[column]);
    const bool decided = left_out || picked[column];
    const ColumnKind kind = rows.empty() ? ColumnKind::readings : profile_column(layout, rows, column);
    const bool counts_time = kind == ColumnKind::named_clock || kind == ColumnKind::counter;
    if (!decided && !options.saved)
      explain_column(layout, rows, column, counts_time && !seeks_time ? ColumnKind::readings : kind);
    channels[column] = decided ? !left_out : kind == ColumnKind::readings || (counts_time && !seeks_time);
    if (left_out && options.saved) require_untracked(names[column], *options.saved);
    if (timed[column]) layout.time_columns.push_back(column);
    kinds.push_back(channels[column] ? ColumnKind::readings : kind);
  }
  if (seeks_time) layout.time_columns = find_time_columns(kinds, rows);
  return channels;
}

void number_channels(Layout& layout, const std::vector<bool>& channels) {
  for (std::size_t column = 0; column < layout.columns(); ++column) {
    layout.channel_of[column] = channels[column] ? layout.channels() : Layout::passes_through;
    if (channels[column]) layout.channel_names.push_back(layout.name(column));
  }
  if (layout.channels() == 0) throw TableError("no column of numbers is left among ", list_of(column_names(layout)));
}

void match_by_name(Layout& layout, const std::vector<bool>& channels, const Layout& saved) {
  std::multimap<std::string, std::size_t> unmatched;
  for (std::size_t channel = 0; channel < saved.channels(); ++channel) {
    unmatched.emplace(saved.channel_names[channel], channel);
  }
  std::vector<std::string> added;
  for (std::size_t column = 0; column < layout.columns(); ++column) {
    const auto match = unmatched.lower_bound(layout.name(column));
    const bool found = match != unmatched.end() && match->first == layout.name(column);
    layout.channel_of[column] = found ? match->second : Layout::passes_through;
    if (found) unmatched.erase(match);
    if (!found && channels[column]) added.push_back(layout.name(column));
  }
  std::vector<std::string> absent;
  for (const auto& [name, channel] : unmatched) absent.push_back(name);
  if (2 * absent.size() > saved.channels()) {
    throw TableError("the saved state is of another table: of its ", saved.channels(),
                     " channels, there is no column for ", list_of(absent));
  }
  if (!absent.empty()) note("treating as gaps the saved channels that have no column: " + list_of(absent));
  if (!added.empty()) note("leaving out the columns that the saved state does not track: " + list_of(added));
}

void match_by_position(Layout& layout, const std::vector<bool>& channels, const Layout& saved) {
  if (layout.columns() == saved.columns()) {
    if (!layout.has_header) layout.header = saved.header;
    layout.channel_of = saved.channel_of;
    layout.time_columns = saved.time_columns;
    return;
  }
  number_channels(layout, channels);
  if (layout.channels() != saved.channels()) {
    throw TableError("the input has ", layout.channels(), " channels, but the saved state has ", saved.channels());
  }
}

}  // namespace

std::vector<bool> dropped_columns(const Layout& layout, const ReadOptions& options) {
  return chosen_columns(column_names(layout), options.drop, "--drop");
}

void assign_columns(Layout& layout, const std::vector<Record>& rows, const ReadOptions& options) {
  const auto is_finite = [](double marker) { return std::isfinite(marker); };
  if (!std::all_of(options.missing.begin(), options.missing.end(), is_finite)) {
    throw UsageError("--missing needs a finite number; NaN is always a gap");
  }
  std::set<double> markers(options.missing.begin(), options.missing.end());
  if (options.saved) markers.insert(options.saved->markers.begin(), options.saved->markers.end());
  layout.markers.assign(markers.begin(), markers.end());

  const std::vector<bool> channels = find_channels(layout, rows, options);
  if (!options.saved) {
    number_channels(layout, channels);
    return;
  }
  const bool saved_names = !options.saved->header.empty();
  (layout.has_header && saved_names ? match_by_name : match_by_position)(layout, channels, *options.saved);
  layout.channel_names = options.saved->channel_names;
  std::erase_if(layout.time_columns, [&layout](std::size_t column) { return layout.is_channel(column); });
  if (layout.has_header && !saved_names) {
    for (std::size_t column = 0; column < layout.columns(); ++column) {
      if (layout.is_channel(column)) layout.channel_names[layout.channel_of[column]] = layout.name(column);
    }
  }
}

}  // namespace reprocs::cli
