#include "axis.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr double spare_height = 0.06;
constexpr int most_ticks = 5;

}  // namespace

std::vector<double> round_values(const Range& range) {
  const double least_step = range.high / most_ticks - range.low / most_ticks;
  if (!std::isnormal(least_step)) return {range.low};
  const double power = std::pow(10.0, std::floor(std::log10(least_step)));
  const double step = power * (least_step <= 2 * power ? 2 : least_step <= 5 * power ? 5 : 10);
  std::vector<double> ticks;
  for (int i = 0; i <= most_ticks; ++i) {
    const double tick = (std::ceil(range.low / step) + i) * step;
    if (tick <= range.high) ticks.push_back(tick);
  }
  return ticks;
}

Axis::Axis(const Range& range, Scale scale) : range_(range.empty() ? Range{1, 1} : range), scale_(scale) {}

// Halved, so that no difference of two values overflows.
double Axis::scaled(double value) const { return scale_ == Scale::linear ? value / 2 : std::log10(value); }

double Axis::operator()(double value) const {
  const double width = scaled(range_.high) - scaled(range_.low);
  return width > 0 ? spare_height + (1 - 2 * spare_height) * ((scaled(value) - scaled(range_.low)) / width) : 0.5;
}

void Axis::draw(Chart& chart) const {
  std::vector<double> ticks = scale_ == Scale::logarithmic ? logarithmic_ticks() : round_values(range_);
  if (ticks.size() < 2) ticks = round_values(range_);
  for (const double tick : ticks) {
    chart.horizontal((*this)(tick), "grid");
    chart.label_left((*this)(tick), concat(std::setprecision(12), tick));
  }
}

std::vector<double> Axis::logarithmic_ticks() const {
  const double decades = scaled(range_.high) - scaled(range_.low);
  const std::vector<double> multiples = decades < 1.7 ? std::vector<double>{1, 2, 5} : std::vector<double>{1};
  const int stride = 1 + static_cast<int>(decades) / most_ticks;
  std::vector<double> ticks;
  for (auto exponent = static_cast<int>(std::floor(scaled(range_.low))); exponent <= scaled(range_.high);
       exponent += stride) {
    for (const double multiple : multiples) {
      const double tick = multiple * std::pow(10.0, exponent);
      if (tick >= range_.low && tick <= range_.high) ticks.push_back(tick);
    }
  }
  return ticks;
}

}  // namespace reprocs::cli
