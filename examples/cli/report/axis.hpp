#pragma once

#include <vector>

#include "svg.hpp"
#include "timeline.hpp"

namespace reprocs::cli {

/// A few evenly spaced round values within the range.
std::vector<double> round_values(const Range& range);

/// An upright axis that holds a range of values, with a little room at both ends.
class Axis {
 public:
  enum class Scale { linear, logarithmic };

  /// A logarithmic range must be positive.
  Axis(const Range& range, Scale scale);

  /// The height of a value, from 0 to 1.
  double operator()(double value) const;
  /// Grid lines and labels at round values.
  void draw(Chart& chart) const;

 private:
  [[nodiscard]] double scaled(double value) const;
  [[nodiscard]] std::vector<double> logarithmic_ticks() const;

  Range range_;
  Scale scale_;
};

}  // namespace reprocs::cli
