#pragma once

#include <cmath>
#include <numbers>
#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "tables.hpp"

namespace reprocs::tables {

/// A test that runs streaming and offline.
class FillerTest : public testing::TestWithParam<bool> {
 public:
  static std::string name(const testing::TestParamInfo<bool>& which) { return which.param ? "offline" : "streaming"; }

 protected:
  static bool offline() { return GetParam(); }

  static Table fill(const Tracked& input, std::optional<Index> period = {}) {
    return fills_of(input, offline(), period).values;
  }

  /// The mean error of the fills, each channel's in its own standard deviations.
  static double relative_error(const Table& filled, const Table& truth, const Table& observed, Index first_row = 200) {
    const Eigen::ArrayXd spread = (truth.colwise() - truth.rowwise().mean()).array().square().rowwise().mean().sqrt();
    return mean_gap_error(filled.array().colwise() / spread, truth.array().colwise() / spread, observed, first_row);
  }

  /// Blanks a tenth of the rows, in runs of 6 to 17.
  static Table with_blackouts(Random& random, Table table) {
    for (Index first = 200; first + 120 < table.cols(); first += 120) {
      table.middleCols(first + random.below(100), 6 + random.below(12)).setConstant(gap);
    }
    return table;
  }

  static double phase(Index row, Index period) {
    return 2 * std::numbers::pi * detail::real(row) / detail::real(period);
  }
};

}  // namespace reprocs::tables
