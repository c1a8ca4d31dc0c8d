#pragma once

#include <limits>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs::test {

/// The table that the stored states of the command and the monitor were cut from, so it must never change. A sample's
/// name ends with the number of rows that it has seen. Those of single add-ons saw only the first 6 channels.
struct StoredTable {
  static constexpr Index channels = 12;
  static constexpr Index rows = 900;
  static constexpr double noise = 0.01;
  static constexpr Index fault_channel = 2;
  static constexpr Index fault_row = 300;
  static constexpr Index fault_rows = 60;
  static constexpr Index change_row = 450;  ///< The rank goes from 2 to 3.
  static constexpr Index gap_channel = 4;   ///< It misses every 10th row.
  static constexpr Index spike_channel = 5;
  static constexpr Index spike_row = 801;

  Matrix<double> truth;
  Matrix<double> observed;

  StoredTable() {
    Random random(11);
    const Matrix<double> loadings = random.normal_matrix<double>(channels, 3);
    Matrix<double> factors = random.normal_matrix<double>(3, rows);
    factors.row(2).head(change_row).setZero();
    truth = loadings.lazyProduct(factors);
    observed = truth + noise * random.normal_matrix<double>(channels, rows);
    observed.row(fault_channel).segment(fault_row, fault_rows).array() += 9;
    observed(spike_channel, spike_row) += 9;
    for (Index t = 9; t < rows; t += 10) observed(gap_channel, t) = std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace reprocs::test
