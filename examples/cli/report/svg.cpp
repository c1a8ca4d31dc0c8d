#include "svg.hpp"

#include <algorithm>
#include <cmath>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr double left_margin = 130;
constexpr double right_margin = 8;
constexpr double top_margin = 14;
constexpr double bottom_margin = Chart::margins - top_margin;

double to_tenths(double pixels) { return std::round(10 * pixels) / 10; }

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char byte : valid_utf8(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(byte) != std::string_view::npos;
    safe += is_markup ? concat("&#", static_cast<int>(byte), ';') : std::string(1, byte);
  }
  return safe;
}

Chart::Chart(std::string_view description, double width, double height)
    : width_(width - left_margin - right_margin),
      height_(height - top_margin - bottom_margin),
      svg_(concat("<svg role='img' aria-label='", escaped(description), "' viewBox='0 0 ", width, ' ', height, "'>")) {
  box(0, 0, 1, 1, "plot");
}

void Chart::band(const std::vector<double>& lows, const std::vector<double>& highs, std::string_view style) {
  const auto point = [&](std::size_t i, double height) {
    return concat(across((static_cast<double>(i) + 0.5) / static_cast<double>(lows.size())), ' ', down(height), ' ');
  };
  const bool is_line =
      std::equal(lows.begin(), lows.end(), highs.begin(), [](double low, double high) { return !(low < high); });
  std::string path;
  for (std::size_t first = 0, end = 0; first < lows.size(); first = end + 1) {
    for (end = first; end < lows.size() && !std::isnan(lows[end]); ++end)
      path += (end == first ? "M" : "") + point(end, highs[end]);
    for (std::size_t i = end; i > first && !is_line; --i) path += point(i - 1, lows[i - 1]);
    if (end > first) path += is_line ? "h0" : "Z";
  }
  svg_ += concat("<path class='", style, is_line ? "" : " band", "' d='", path, "'/>");
}

void Chart::dot(double x, double y, std::string_view style) {
  svg_ += concat("<circle class='", style, "' cx='", across(x), "' cy='", down(y), "' r='2'/>");
}

void Chart::box(double left, double bottom, double width, double height, std::string_view style,
                std::string_view hint) {
  svg_ += concat("<rect class='", style, "' x='", across(left), "' y='", down(bottom + height), "' width='",
                 to_tenths(width * width_), "' height='", to_tenths(height * height_), '\'');
  svg_ += hint.empty() ? "/>" : concat("><title>", escaped(hint), "</title></rect>");
}

void Chart::vertical(double x, std::string_view style) {
  svg_ += concat("<path class='", style, "' d='M", across(x), ' ', down(0), 'V', down(1), "'/>");
}

void Chart::horizontal(double y, std::string_view style) {
  svg_ += concat("<path class='", style, "' d='M", across(0), ' ', down(y), 'H', across(1), "'/>");
}

void Chart::label_left(double y, std::string_view text) {
  // Long names often differ only at their ends, so it is the middle that goes.
  constexpr std::size_t head = 6;
  constexpr std::size_t tail = 11;
  std::string shown = printable(text);
  if (text.size() > head + tail + 3) {
    std::string_view end = text.substr(text.size() - tail);
    while (!end.empty() && continues_a_character(end.front())) end.remove_prefix(1);
    shown = printable(text, head) + printable(end);
  }
  svg_ += concat("<text text-anchor='end' x='", left_margin - 6, "' y='", down(y) + 4, "'>", escaped(shown), "</text>");
}

void Chart::label_above(double x, std::string_view text) {
  svg_ += concat("<text class='number' text-anchor='middle' x='", across(x), "' y='", down(1) - 3, "'>", escaped(text),
                 "</text>");
}

void Chart::label_below(double x, std::string_view text) {
  constexpr std::size_t longest = 25;
  svg_ += concat("<text text-anchor='middle' x='", across(x), "' y='", down(0) + 16, "'>",
                 escaped(printable(text, longest)), "</text>");
}

double Chart::across(double x) const { return to_tenths(left_margin + x * width_); }

double Chart::down(double y) const { return to_tenths(top_margin + (1 - std::clamp(y, 0.0, 1.0)) * height_); }

}  // namespace reprocs::cli
