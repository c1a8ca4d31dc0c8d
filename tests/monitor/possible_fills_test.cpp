// Tables as plants and loggers make them, on which a plain regression writes values that cannot be.
#include "fillers.hpp"

namespace reprocs::tables {
namespace {

class PossibleFills : public FillerTest {
 protected:
  static constexpr Index rows = 3000;

  /// After checking that they keep each channel's sign, and stay within a quarter of its range.
  static Table checked_fills(const Table& observed) {
    Table filled = fill(tracked(observed));
    const Table readings = last_values(observed.rowwise().reverse()).rowwise().reverse();
    for (Index i = 0; i < observed.rows(); ++i) {
      const double low = readings.row(i).minCoeff();
      const double high = readings.row(i).maxCoeff();
      const auto later = filled.row(i).tail(observed.cols() - 200);
      EXPECT_GE(later.minCoeff(), low >= 0 ? 0 : low - (high - low) / 4) << i;
      EXPECT_LE(later.maxCoeff(), high + (high - low) / 4) << i;
    }
    return filled;
  }

  /// With no gap in the first 200 rows.
  Table blanked(const Table& truth, double share) {
    Table observed = with_outages(random, truth, share, 47);
    observed.leftCols(200) = truth.leftCols(200);
    return observed;
  }

  Random random{20};
};

TEST_P(PossibleFills, SolarPowerIsNeverNegative) {
  const Table cloud = (0.7 + 0.2 * wandering(random, 1, rows, 0.95).array()).max(0.1).min(1.0);
  const Vector<double> sizes = random.uniform_matrix<double>(20, 1, 50, 100);
  Table truth = 1 + 0.02 * random.normal_matrix<double>(20, rows).array();
  for (Index t = 0; t < rows; ++t) {
    truth.col(t).array() *= std::max(0.0, -std::cos(phase(t, 24)) - 0.05) * cloud(0, t) * sizes.array();
  }
  const Table observed = blanked(truth, 0.15);
  EXPECT_LT(relative_error(checked_fills(observed), truth, observed), 0.02);
}

TEST_P(PossibleFills, APlantThatSwitchesOnIsLearnedAtOnce) {
  Table truth = 10 + low_rank(random, 24, 2 * rows, 0.1).array();
  for (Index first = 0; first < 2 * rows; first += 1000) truth.middleCols(first, 300).setZero();
  const Table observed = blanked(truth, 0.08);
  // A channel that is missing when the plant first starts has only ever read 0, so those rows are left out.
  EXPECT_LT(relative_error(checked_fills(observed), truth, observed, 350), 0.025);
}

TEST_P(PossibleFills, AStatusIsOnOrOffAsItsFlowsSay) {
  Table truth = low_rank(random, 12, rows, 0.1);
  truth.row(0) = (wandering(random, 1, rows, 0.95).array() > 0.3).cast<double>();
  truth.middleRows(1, 2) = (50 + random.normal_matrix<double>(2, rows).array()).rowwise() * truth.row(0).array();
  const Table observed = blanked(truth, 0.05);
  const Table status = checked_fills(observed).row(0);
  EXPECT_TRUE((status.array() == 0 || status.array() == 1).all());
  EXPECT_LT(mean_gap_error(status, truth.row(0), observed.row(0)), 0.03);
}

// As in a water network that fills with chlorine: a channel rises by thousands of times what it has shown so far.
TEST_P(PossibleFills, AFrontThatReachesOneChannelAfterAnotherThrowsNoWildValues) {
  Table truth(30, 1000);
  for (Index i = 0; i < truth.rows(); ++i) {
    const Index delay = 30 + random.below(300);
    for (Index t = 0; t < truth.cols(); ++t) {
      truth(i, t) = (2 + std::sin(phase(t - delay, 130))) / (1 + std::exp(detail::real(delay - t) / 8));
    }
  }
  const Table observed = blanked(truth, 0.15);
  EXPECT_LT(relative_error(checked_fills(observed), truth, observed),
            relative_error(last_values(observed), truth, observed));
}

TEST_P(PossibleFills, AChannelThatSaturatesStaysAtItsLimit) {
  const Table truth = (90 + 10 * low_rank(random, 8, 1000, 0.05).array()).min(100.0);
  EXPECT_LE(checked_fills(blanked(truth, 0.1)).maxCoeff(), 100);
}

TEST_P(PossibleFills, ACounterGoesOnRising) {
  Table truth = random.uniform_matrix<double>(3, 400, 0, 2);
  for (Index t = 1; t < truth.cols(); ++t) truth.col(t) += truth.col(t - 1);
  Table observed = truth;
  observed.row(0).tail(150).setConstant(gap);
  EXPECT_NEAR(fill(untracked(observed))(0, 399), truth(0, 399), 40);
}

INSTANTIATE_TEST_SUITE_P(Filling, PossibleFills, testing::Bool(), FillerTest::name);

}  // namespace
}  // namespace reprocs::tables
