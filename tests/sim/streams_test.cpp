#include <Eigen/Core>
#include <gtest/gtest.h>

#include <reprocs/sim/sim.hpp>

namespace reprocs::sim {
namespace {

NorstStreamOptions small_norst_options(Outliers outliers) {
  return {.channels = 200, .frames = 460, .rank = 4, .changes = {200, 300}, .outliers = outliers};
}

TEST(SimNorstStream, EachFrameLiesInTheBasisOfItsTime) {
  const Stream stream = norst_stream(1, small_norst_options(Outliers::moving_object));
  ASSERT_EQ(stream.bases.size(), 3U);
  EXPECT_EQ(stream.observed, stream.low_rank + stream.sparse);
  for (Index frame = 0; frame < stream.frames(); ++frame) {
    ASSERT_LT(subspace_error(stream.basis_at(frame), stream.low_rank.col(frame).normalized()), 1e-14) << frame;
  }
  EXPECT_GT(subspace_error(stream.basis_at(199), stream.basis_at(200)), 0.01);
}

TEST(SimNorstStream, OutliersHaveThePapersFractions) {
  const Support moving = norst_stream(1, small_norst_options(Outliers::moving_object)).sparse.array() >= 10;
  EXPECT_TRUE((moving.leftCols(100).colwise().count() == 2).all());
  EXPECT_TRUE((moving.rightCols(360).colwise().count() == 10).all());
  EXPECT_EQ(moving.rightCols(360).rowwise().count().maxCoeff(), 120);

  const Support bernoulli = norst_stream(1, small_norst_options(Outliers::bernoulli)).sparse.array() >= 10;
  EXPECT_NEAR(bernoulli.leftCols(100).cast<double>().mean(), 0.01, 0.003);
  EXPECT_NEAR(bernoulli.rightCols(360).cast<double>().mean(), 0.3, 0.01);
  EXPECT_TRUE(norst_stream(1, small_norst_options(Outliers::none)).sparse.isZero(0));
}

TEST(SimNorstStream, TheSeedAloneDecidesTheStream) {
  const NorstStreamOptions options = small_norst_options(Outliers::bernoulli);
  EXPECT_EQ(norst_stream(7, options).observed, norst_stream(7, options).observed);
  EXPECT_NE(norst_stream(7, options).observed, norst_stream(8, options).observed);
}

TEST(SimNorstStream, ChangesMustBeInOrderAndInsideTheStream) {
  EXPECT_THROW(norst_stream(1, {.channels = 20, .frames = 300, .rank = 2}), InvalidOption);
  EXPECT_THROW(norst_stream(1, {.channels = 20, .frames = 300, .rank = 2, .changes = {200, 150}}), InvalidOption);
}

TEST(SimCpcaStream, EachChangeSwapsDirectionsOfTheLastCluster) {
  const Stream stream = cpca_stream(1, {.frames = 800, .changes = {300, 400, 500}});
  for (const Index change : stream.changes) {
    const Matrix<double>& before = stream.basis_at(change - 1);
    const Matrix<double>& after = stream.basis_at(change);
    ASSERT_EQ(after.cols(), 40);
    EXPECT_EQ(after.leftCols(27), before.leftCols(27));
    EXPECT_NEAR((before.transpose() * after).squaredNorm(), 36, 1e-12);
    const Vector<double> innovation = stream.low_rank.col(change) - 0.1 * stream.low_rank.col(change - 1);
    EXPECT_LT(subspace_error(after, innovation.normalized()), 1e-13);
  }
}

TEST(SimCpcaStream, HasThreeClustersAndACleanStart) {
  const Stream stream = cpca_stream(2, {.frames = 1200, .changes = {}});
  const Vector<double> variances = (stream.bases[0].transpose() * stream.low_rank).rowwise().squaredNorm() / 1200;
  EXPECT_NEAR(variances.head(14).mean(), 1e4 / 3, 150);
  EXPECT_NEAR(variances.segment(14, 13).mean(), 1e2 / 3, 1.5);
  EXPECT_NEAR(variances.tail(13).mean(), 1.0 / 3, 0.015);
  EXPECT_TRUE(stream.sparse.leftCols(200).isZero(0));
  EXPECT_TRUE(((stream.sparse.rightCols(1000).array() >= 20).colwise().count() == 10).all());
  EXPECT_GE(stream.sparse.col(225).segment(5, 10).minCoeff(), 20);
}

}  // namespace
}  // namespace reprocs::sim
