#include <cmath>

#include <Eigen/Core>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <reprocs/sim/sim.hpp>

namespace reprocs::sim {
namespace {

double distance_from_orthonormal(const Matrix<double>& basis) {
  return (basis.transpose() * basis - Matrix<double>::Identity(basis.cols(), basis.cols())).norm();
}

TEST(SimSubspaces, RotationsKeepABasisOrthonormal) {
  Random random(1);
  const Matrix<double> basis = random_basis(random, 40, 5);
  EXPECT_LT(distance_from_orthonormal(basis), 1e-14);
  for (const double delta : {0.0, 1e-6, 1e-2, 1.0}) {
    EXPECT_LT(distance_from_orthonormal(rotated_basis(random, basis, delta)), 1e-13) << delta;
  }
}

TEST(SimSubspaces, ASmallRotationHasTheDocumentedSize) {
  Random random(2);
  const Matrix<double> basis = random_basis(random, 400, 12);
  EXPECT_NEAR(subspace_error(basis, rotated_basis(random, basis, 1e-3)), 1.6 * 1e-3 * 20, 2e-3);
}

TEST(SimSubspaces, TurningOneDirectionLeavesTheOthers) {
  Random random(3);
  const Matrix<double> basis = random_basis(random, 30, 4);
  const Matrix<double> turned = turned_direction(random, basis, 3, 0.2);
  EXPECT_LT(distance_from_orthonormal(turned), 1e-14);
  EXPECT_EQ(turned.leftCols(3), basis.leftCols(3));
  EXPECT_NEAR(subspace_error(basis, turned), std::sin(0.2), 1e-14);
}

TEST(SimSubspaces, CoefficientsAreBoundedAndUncorrelated) {
  Random random(4);
  const Matrix<double> values = coefficients(random, 2, 20000);
  const Matrix<double> covariance = values * values.transpose() / 20000;
  EXPECT_LE(values.row(0).cwiseAbs().maxCoeff(), std::sqrt(50.0));
  EXPECT_NEAR(covariance(0, 0), 50.0 / 3, 0.4);
  EXPECT_NEAR(covariance(1, 1), 12.5 / 3, 0.1);
  EXPECT_NEAR(covariance(0, 1), 0, 0.2);
}

TEST(SimCorruption, TheMovingObjectGoesThereAndBack) {
  Eigen::ArrayXXi expected(5, 9);
  expected.row(0) << 1, 1, 0, 0, 0, 0, 1, 1, 1;
  expected.row(1) = expected.row(0);
  expected.row(2) = 1 - expected.row(0);
  expected.row(3) = expected.row(2);
  expected.row(4).setZero();
  EXPECT_TRUE((moving_object_support(5, 9, 2, 2, 2).cast<int>() == expected).all());
}

TEST(SimCorruption, TheSlidingBlockWrapsAround) {
  Eigen::ArrayXXi expected(5, 4);
  expected << 1, 1, 0, 0,  //
      1, 1, 0, 0,          //
      1, 1, 0, 0,          //
      0, 0, 1, 1,          //
      0, 0, 1, 1;
  expected.row(0).setOnes();
  EXPECT_TRUE((sliding_block_support(5, 4, 3, 2, 3).cast<int>() == expected).all());
}

TEST(SimCorruption, OutliersHaveTheGivenRateSizeAndSign) {
  Random random(5);
  const Support support = bernoulli_support(random, 100, 200, 0.3);
  const Matrix<double> mixed = outliers(random, support, 10, 20, Signs::mixed);
  EXPECT_NEAR(static_cast<double>(support.count()), 6000, 250);
  EXPECT_TRUE(((mixed.array().abs() >= 10) == support).all());
  EXPECT_TRUE(((mixed.array() != 0) == support).all());
  EXPECT_LE(mixed.cwiseAbs().maxCoeff(), 20);
  EXPECT_NEAR(static_cast<double>((mixed.array() < 0).count()), 3000, 200);
  EXPECT_EQ(outliers(random, support, 10, 20).minCoeff(), 0);
}

TEST(SimCorruption, NoiseAndGapsHaveTheGivenSize) {
  Random random(6);
  const Matrix<double> frames = Matrix<double>::Constant(100, 100, 7);
  EXPECT_NEAR((with_noise(random, frames, 0.5) - frames).norm(), 0.5 * 100, 1.5);
  const Matrix<double> gappy = with_gaps(random, frames, 0.2);
  EXPECT_NEAR(static_cast<double>(gappy.array().isNaN().count()), 2000, 160);
  EXPECT_TRUE((gappy.array().isNaN() || gappy.array() == 7).all());
}

TEST(SimCorruption, ImpossibleArgumentsAreNamed) {
  Random random(7);
  EXPECT_THAT(
      [&] { bernoulli_support(random, 3, 3, 1.5); },
      testing::ThrowsMessage<InvalidOption>(testing::AllOf(testing::HasSubstr("rate"), testing::HasSubstr("1.5"))));
  EXPECT_THROW(random_basis(random, 3, 4), InvalidOption);
  EXPECT_THROW(moving_object_support(10, 5, 4, 1, 3), InvalidOption);
  EXPECT_THROW(sliding_block_support(10, 5, 4, 0, 1), InvalidOption);
  EXPECT_THROW(rotated_basis(random, random_basis(random, 3, 1), std::nan("")), InvalidOption);
}

TEST(SimMeasures, SubspaceErrorIsTheSineOfTheLargestAngle) {
  const Matrix<double> plane = Matrix<double>::Identity(4, 2);
  for (const double angle : {1e-14, 1e-7, 1.0}) {
    Matrix<double> tilted(4, 2);
    tilted << std::cos(angle), 0, 0, std::cos(angle / 2), std::sin(angle), 0, 0, std::sin(angle / 2);
    EXPECT_NEAR(subspace_error(plane, tilted) / std::sin(angle), 1, 1e-12);
  }
  EXPECT_EQ(subspace_error(plane.cast<float>(), plane.leftCols(1)), 0);
  EXPECT_EQ(subspace_error(plane.leftCols(1), plane), 1);
  EXPECT_EQ(subspace_error(plane.leftCols(0), plane), 1);
  EXPECT_EQ(subspace_error(plane, plane.leftCols(0)), 0);
}

TEST(SimMeasures, RelativeErrorAndF1MatchWorkedExamples) {
  const Eigen::Vector4d truth(3, 4, 0, 0);
  const Eigen::Vector4d zero = Eigen::Vector4d::Zero();
  EXPECT_DOUBLE_EQ(relative_error(Eigen::Vector4f(3, 4, 1, 0), truth), 0.2);
  EXPECT_DOUBLE_EQ(support_f1(Eigen::Vector4f(9, 0, 1, 1), truth), 0.4);
  EXPECT_EQ(relative_error(zero, zero), 0);
  EXPECT_EQ(support_f1(zero, zero), 1);
  EXPECT_THROW(relative_error(Vector<double>::Zero(3), Vector<double>::Zero(4)), InvalidInput);
}

}  // namespace
}  // namespace reprocs::sim
