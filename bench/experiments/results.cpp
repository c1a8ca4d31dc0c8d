#include "results.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include <reprocs/core/errors.hpp>

namespace reprocs::experiments {
namespace {

void write_file(const std::string& path, const std::string& contents) {
  std::ofstream file(path);
  if (!(file << contents << std::flush)) throw std::runtime_error("cannot write " + path);
}

constexpr const char* plot_style = R"(set terminal pngcairo size 960,460 font "sans,11" noenhanced
set datafile separator comma
set key autotitle columnhead outside right top reverse Left
set border 3 linecolor "gray40"
set tics nomirror
set grid ytics linecolor "gray85" linetype 1
set logscale y
set format y "%.0e"
unset mytics
do for [i=1:6] { set linetype i linewidth 2 linecolor rgb word("#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #555555", i) }
)";

}  // namespace

void Means::add(const std::string& method, const Vector<double>& values) {
  const auto position =
      static_cast<std::size_t>(std::find(methods_.begin(), methods_.end(), method) - methods_.begin());
  if (position == methods_.size()) {
    methods_.push_back(method);
    sums_.emplace_back(Vector<double>::Zero(values.size()));
    counts_.push_back(0);
  }
  sums_[position] += values;
  ++counts_[position];
}

Vector<double> Means::of(const std::string& method) const {
  const auto position =
      static_cast<std::size_t>(std::find(methods_.begin(), methods_.end(), method) - methods_.begin());
  return sums_.at(position) / counts_.at(position);
}

void write_table(const std::string& name, const std::vector<std::string>& columns, const Means& rows) {
  std::string csv;
  const auto write_row = [&](const std::string& method, const auto& cells) {
    csv += method;
    std::cout << std::left << std::setw(24) << method << std::right << std::setprecision(3);
    for (const auto& cell : cells) {
      csv += detail::text(',', cell);
      std::cout << std::setw(18) << cell;
    }
    csv += '\n';
    std::cout << '\n';
  };
  write_row("method", columns);
  for (const std::string& method : rows.methods()) write_row(method, rows.of(method));
  write_file(name + ".csv", csv);
}

void plot(const std::string& name, const std::string& commands) {
  write_file(name + ".gnuplot",
             detail::text(plot_style, "set output '", name, ".png'\ndata = '", name, ".csv'\n", commands, '\n'));
  if (std::system(("gnuplot " + name + ".gnuplot").c_str()) != 0) {
    throw std::runtime_error(name + ".csv is written, but gnuplot could not plot it (on Debian, install gnuplot-nox)");
  }
}

void plot_curves(const std::string& name, const CurveLabels& labels, const Means& curves) {
  std::string csv = "frame";
  std::vector<Vector<double>> columns;
  for (const std::string& method : curves.methods()) {
    csv += ',' + method;
    columns.push_back(curves.of(method));
  }
  for (Index row = 0; row < columns.front().size(); ++row) {
    csv += detail::text('\n', labels.first_frame + row * labels.interval);
    for (const Vector<double>& column : columns) csv += detail::text(',', column[row]);
  }
  write_file(name + ".csv", csv + '\n');
  plot(name, detail::text("set title \"", labels.title, "\"\nset xlabel 'frame'\nset ylabel '", labels.quantity,
                          "'\nset autoscale xfix\nplot for [i=2:", columns.size() + 1, "] data using 1:i with lines"));
}

}  // namespace reprocs::experiments
