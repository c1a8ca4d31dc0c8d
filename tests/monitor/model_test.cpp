#include <Eigen/LU>
#include <gtest/gtest.h>

#include <reprocs/core/random.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {
namespace {

/// Rank 5, and noise of 0.3.
Matrix<double> correlated_rows(Index channels, Index rows) {
  Random random(1);
  const Matrix<double> loadings = random.normal_matrix<double>(channels, 5);
  const Matrix<double> signal = Small::product(loadings, random.normal_matrix<double>(5, rows));
  return (signal + 0.3 * random.normal_matrix<double>(channels, rows)).array() + 7;
}

Covariance moments_of(const Matrix<double>& rows) {
  Covariance covariance(rows.rows(), 1e9);
  for (Index t = 0; t < rows.cols(); ++t) covariance.add(rows.col(t), {}, {}, 1);
  covariance.flush();
  return covariance;
}

Matrix<double> correlation_of(const Covariance& covariance) {
  const Matrix<double>& stored = covariance.correlation().matrix();
  Matrix<double> result = covariance.correlation().dense() ? stored : Small::outer(stored, stored);
  result.diagonal().setOnes();
  return result;
}

class SampleMoments : public testing::TestWithParam<Index> {
 protected:
  void expect_sample_moments(const Covariance& covariance) const {
    const Matrix<double> centred = rows.colwise() - rows.rowwise().mean();
    const Values spread = centred.rowwise().norm() / std::sqrt(real(rows.cols()));
    const Matrix<double> unit_rows = centred.rowwise().normalized();
    EXPECT_LT((covariance.mean() - rows.rowwise().mean().array()).abs().maxCoeff(), 1e-10);
    EXPECT_LT((covariance.spread() - spread).abs().maxCoeff(), 1e-10);
    const Matrix<double> error = correlation_of(covariance) - Small::outer(unit_rows, unit_rows);
    EXPECT_LT(error.norm() / real(rows.rows()), covariance.correlation().dense() ? 1e-12 : 0.005);
  }

  Matrix<double> rows = correlated_rows(GetParam(), 300);
};

TEST_P(SampleMoments, BatchesGiveTheSampleMoments) { expect_sample_moments(moments_of(rows)); }

TEST_P(SampleMoments, MergedPartsGiveTheSampleMoments) {
  rows.rightCols(100).array() += 2;
  Covariance covariance = moments_of(rows.leftCols(200));
  covariance.merge(moments_of(rows.rightCols(100)));
  expect_sample_moments(covariance);
}

TEST_P(SampleMoments, GapsAndResidualsFollowThePlainInverse) {
  const Covariance covariance = moments_of(rows);
  const Precision precision(covariance, 0.02);
  Matrix<double> ridged = correlation_of(covariance);
  if (!covariance.correlation().dense()) {
    const Matrix<double> strong = covariance.correlation().strong_factors(rows.cols());
    EXPECT_LT(strong.cols(), Correlation::factors);
    ridged = Small::outer(strong, strong);
    ridged.diagonal().setOnes();
  }
  ridged.diagonal().array() += 0.02;
  const Matrix<double> inverse = ridged.inverse();
  Values standard;
  Values residuals;
  precision.standardize(rows.col(3), standard);
  precision.residuals(standard, residuals);
  EXPECT_LT((residuals - (inverse * standard.matrix()).array() / inverse.diagonal().array()).abs().maxCoeff(), 1e-9);

  const IndexList gaps{1, 4, 9};
  Values variances;
  precision.complete(gaps, standard, &variances);
  const Vector<double> pulls = inverse * standard.matrix();
  EXPECT_LT(pulls(gaps).norm(), 1e-8);
  const Matrix<double> block = inverse(gaps, gaps);
  EXPECT_LT((variances - block.inverse().diagonal().array()).abs().maxCoeff(), 1e-9);
}

INSTANTIATE_TEST_SUITE_P(DenseAndWide, SampleMoments, testing::Values(40, Correlation::widest_dense + 1));

TEST(Covariance, TakesInLateFlatAndWildChannels) {
  Matrix<double> rows = correlated_rows(12, 1500);
  const Values spread = moments_of(rows).spread();
  rows.row(1).head(300) = 7 + 1e-13 * rows.row(1).head(300).array();
  rows(2, 5) = -1e9;
  rows.row(3) *= 1e200;
  Covariance covariance(12, 1e9);
  for (Index t = 0; t < rows.cols(); ++t) {
    Values row = rows.col(t);
    if (t < 1000) row[0] = 0;
    covariance.add(row, t < 1000 ? IndexList{0} : IndexList{}, {}, 1);
  }
  for (const Index channel : {0, 1, 2}) EXPECT_NEAR(covariance.spread()[channel] / spread[channel], 1, 0.2) << channel;
  EXPECT_NEAR(covariance.spread()[3] / spread[3] / 1e200, 1, 0.01);
  EXPECT_NEAR(covariance.mean()[0], 7, 0.5);
}

}  // namespace
}  // namespace reprocs::detail
