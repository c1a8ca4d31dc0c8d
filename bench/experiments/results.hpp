#pragma once

#include <string>
#include <vector>

#include <reprocs/core/types.hpp>

namespace reprocs::experiments {

/// For each method, the mean of all the measurements added under its name.
class Means {
 public:
  void add(const std::string& method, const Vector<double>& values);

  [[nodiscard]] const std::vector<std::string>& methods() const { return methods_; }
  [[nodiscard]] Vector<double> of(const std::string& method) const;

 private:
  std::vector<std::string> methods_;
  std::vector<Vector<double>> sums_;
  std::vector<double> counts_;
};

/// Prints one row per method, and writes the same to NAME.csv.
void write_table(const std::string& name, const std::vector<std::string>& columns, const Means& rows);

/// Plots NAME.png from NAME.csv, by a script that is left in NAME.gnuplot. `commands` know the CSV as `data`.
void plot(const std::string& name, const std::string& commands);

struct CurveLabels {
  std::string title;
  std::string quantity;
  Index first_frame = 0;  ///< Of each curve's first value.
  Index interval = 1;     ///< Frames between values.
};

/// Writes NAME.csv with one column per method, and plots them against time on a logarithmic scale.
void plot_curves(const std::string& name, const CurveLabels& labels, const Means& curves);

}  // namespace reprocs::experiments
