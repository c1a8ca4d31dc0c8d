#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reprocs::cli {

/// Any text, made safe inside an HTML element or a quoted attribute.
std::string escaped(std::string_view text);

/// An inline SVG chart with margins for labels. Positions run from 0 to 1, rightwards and upwards.
/// A `style` is a class of the page's style sheet.
class Chart {
 public:
  static constexpr double margins = 36;  ///< Above and below the plot, together.

  Chart(std::string_view description, double width, double height);

  /// Joins a range of heights in the middle of each of equal spans across the chart. NaN breaks the band.
  /// Where the ranges are points it is a line.
  void band(const std::vector<double>& lows, const std::vector<double>& highs, std::string_view style);
  void dot(double x, double y, std::string_view style);
  /// `hint` shows under the pointer.
  void box(double left, double bottom, double width, double height, std::string_view style, std::string_view hint = {});
  void vertical(double x, std::string_view style);
  void horizontal(double y, std::string_view style);
  void label_left(double y, std::string_view text);
  void label_above(double x, std::string_view text);
  void label_below(double x, std::string_view text);

  [[nodiscard]] std::string finish() const { return svg_ + "</svg>\n"; }

 private:
  [[nodiscard]] double across(double x) const;
  [[nodiscard]] double down(double y) const;

  double width_;
  double height_;
  std::string svg_;
};

}  // namespace reprocs::cli
