#include <gtest/gtest.h>

#include <reprocs/monitor/gaussian.hpp>

#include "tables.hpp"

namespace reprocs::tables {
namespace {

detail::Moments moments_of(const Table& table) {
  detail::Batch batch(table.rows(), table.cols());
  batch.values = table;
  batch.seen.setOnes();
  batch.weights.setOnes();
  return {batch, detail::Values::Zero(table.rows())};
}

TEST(Moments, MergedPartsEqualTheWhole) {
  Random random(1);
  const Table table = rough(random, 5, 90).array() + 1e4;
  detail::Moments merged = moments_of(table.leftCols(20));
  merged.merge(moments_of(table.rightCols(70)));
  const Table centred = table.colwise() - table.rowwise().mean();
  EXPECT_TRUE(merged.mean.isApprox(table.rowwise().mean(), 1e-14));
  EXPECT_TRUE(merged.covariance.isApprox(centred.lazyProduct(centred.transpose()) / 90, 1e-10));
}

// The textbook form works with the covariance of the observed channels, where Gaussian works with the precision.
TEST(Gaussian, CompletesWithTheTextbookConditionalMean) {
  constexpr Index channels = 70;
  constexpr Index gaps = 4;
  constexpr Index seen = channels - gaps;
  Random random(2);
  const detail::Moments moments = moments_of(rough(random, channels, 200));
  detail::Gaussian gaussian(channels, 0.03);
  gaussian.fit(moments);
  const Vector<double> spread = moments.covariance.diagonal().cwiseSqrt();
  Table correlation = moments.covariance.cwiseQuotient(spread.lazyProduct(spread.transpose()));
  correlation.diagonal().array() += 0.03;

  detail::Values standard = random.normal_matrix<double>(channels, 1);
  standard.tail(gaps) = 0;
  const Vector<double> solved = Table(correlation.topLeftCorner(seen, seen)).llt().solve(standard.head(seen).matrix());
  gaussian.complete({66, 67, 68, 69}, standard);
  EXPECT_TRUE(standard.tail(gaps).matrix().isApprox(correlation.bottomLeftCorner(gaps, seen) * solved, 1e-10));

  detail::Values residuals;
  gaussian.residuals(standard, residuals);
  const double first = std::exchange(standard[0], 0);
  gaussian.complete({0}, standard);
  EXPECT_NEAR(residuals[0], first - standard[0], 1e-10);
}

}  // namespace
}  // namespace reprocs::tables
