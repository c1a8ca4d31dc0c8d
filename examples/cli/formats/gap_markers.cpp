#include "gap_markers.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>

#include "cells.hpp"
#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

/// More channels than this are pixels, of which a part says as much.
constexpr std::size_t most_watched_channels = 1 << 16;

// How far a marker lies from a channel's other values, in widths of their range. One channel alone must say more.
constexpr double widths_in_several_channels = 2;
constexpr double widths_in_one_channel = 30;
constexpr double widths_for_nines = 0.25;
constexpr std::int64_t least_recurrences = 3;

/// Off, on and full are readings, however far they lie from the rest.
bool ends_a_scale(double value) { return value == 0 || value == 1 || value == 100; }

std::string shortest_text(double value) {
  std::string text;
  append_number(text, value, '.');
  return text;
}

/// The usual markers, which are believed even where spikes widen the range, or a dead channel has none.
bool is_all_nines(double value) {
  return std::abs(value) >= 999 && shortest_text(value).find_first_not_of("-.9") == std::string::npos;
}

struct Suspect {
  std::vector<std::string> channels;
  std::int64_t count = 0;
  bool stands_out = false;
};

}  // namespace

void blank_markers(const std::vector<double>& markers, std::size_t channels, Block& block) {
  for (const double marker : markers) {
    const double single = std::abs(marker) <= std::numeric_limits<float>::max() ? static_cast<float>(marker) : marker;
    for (double& value : std::span(block.values.data(), block.rows * channels)) {
      value = value == marker || value == single ? std::numeric_limits<double>::quiet_NaN() : value;
    }
  }
}

void MarkerSearch::Top::add(double value) {
  if (value > highest) {
    *this = {value, highest, 1};
    return;
  }
  count += value == highest ? 1 : 0;
  second = value < highest && value > second ? value : second;
}

MarkerSearch::MarkerSearch(const Layout& layout)
    : layout_(layout),
      watched_(std::min(layout.channels(), most_watched_channels)),
      tops_(watched_),
      bottoms_(watched_) {}

void MarkerSearch::add(const Block& block) {
  // A vectorised pass finds the few channels whose extremes the block touches.
  const std::size_t channels = layout_.channels();
  block_highs_.assign(watched_, -std::numeric_limits<double>::infinity());
  block_lows_.assign(watched_, std::numeric_limits<double>::infinity());
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (std::size_t channel = 0; channel < watched_; ++channel) {
      const double value = block.values[row * channels + channel];
      block_highs_[channel] = std::max(block_highs_[channel], value);  // In this order, they pass over NaN.
      block_lows_[channel] = std::min(block_lows_[channel], value);
    }
  }
  for (std::size_t channel = 0; channel < watched_; ++channel) {
    const auto with_block = [&](Top top, double sign) {
      for (std::size_t row = 0; row < block.rows; ++row) top.add(sign * block.values[row * channels + channel]);
      return top;
    };
    if (block_highs_[channel] > tops_[channel].second) tops_[channel] = with_block(tops_[channel], 1);
    if (-block_lows_[channel] > bottoms_[channel].second) bottoms_[channel] = with_block(bottoms_[channel], -1);
  }
}

void MarkerSearch::report() {
  std::map<double, Suspect> suspects;
  for (std::size_t channel = 0; channel < watched_; ++channel) {
    const double width = tops_[channel].second + bottoms_[channel].second;
    for (const auto& [top, sign] : {std::pair{tops_[channel], 1.0}, {bottoms_[channel], -1.0}}) {
      const double value = sign * top.highest;
      const double widths = width > 0 ? (top.highest - top.second) / width : 0;  // A switch has no range.
      const bool by_its_digits = is_all_nines(value) && (widths >= widths_for_nines || !(width > 0));
      if (!by_its_digits && (!(widths >= widths_in_several_channels) || ends_a_scale(value))) continue;
      Suspect& suspect = suspects[value];
      const bool alone = suspect.channels.empty();
      suspect.stands_out = !alone || by_its_digits || widths >= widths_in_one_channel;
      suspect.channels.push_back(layout_.channel_names[channel]);
      suspect.count += top.count;
      if (!std::isfinite(top.second)) break;  // The channel has no other value, so its two ends are one.
    }
  }
  for (const auto& [value, suspect] : suspects) {
    if (!suspect.stands_out || suspect.count < least_recurrences || !reported_.insert(value).second) continue;
    const std::string text = shortest_text(value);
    note(concat(text, " occurs ", suspect.count, " times far outside the range of ", list_of(suspect.channels),
                ", and is taken as data; if it means \"no reading\", give --missing=", text));
  }
}

}  // namespace reprocs::cli
