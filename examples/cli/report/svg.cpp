#include "svg.hpp"

#include <algorithm>
#include <cmath>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr double left_margin = 96;
constexpr double right_margin = 8;
constexpr double top_margin = 8;
constexpr double bottom_margin = 22;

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

void Chart::line(const std::vector<double>& heights, std::string_view style) {
  std::string path;
  bool drawing = false;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const double x = (static_cast<double>(i) + 0.5) / static_cast<double>(heights.size());
    if (!std::isnan(heights[i]))
      path += concat(drawing ? 'L' : 'M', across(x), ' ', down(heights[i]), drawing ? "" : "h0");
    drawing = !std::isnan(heights[i]);
  }
  svg_ += concat("<path class='", style, "' d='", path, "'/>");
}

void Chart::dot(double x, double y, std::string_view style) {
  svg_ += concat("<circle class='", style, "' cx='", across(x), "' cy='", down(y), "' r='2.5'/>");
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
  constexpr std::size_t longest = 14;
  svg_ += concat("<text text-anchor='end' x='", left_margin - 6, "' y='", down(y) + 4, "'>",
                 escaped(printable(text, longest)), "</text>");
}

void Chart::label_below(double x, std::string_view text) {
  constexpr std::size_t longest = 25;
  svg_ += concat("<text text-anchor='middle' x='", across(x), "' y='", down(0) + 16, "'>",
                 escaped(printable(text, longest)), "</text>");
}

double Chart::across(double x) const { return to_tenths(left_margin + x * width_); }

double Chart::down(double y) const { return to_tenths(top_margin + (1 - std::clamp(y, 0.0, 1.0)) * height_); }

}  // namespace reprocs::cli
