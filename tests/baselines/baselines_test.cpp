// Each peer must succeed in the kind of experiment that its own paper reports, or a comparison with it means nothing.

#include <Eigen/Core>
#include <gtest/gtest.h>

#include <reprocs/instances.hpp>
#include <reprocs/sim/sim.hpp>

#include "bench/baselines/grasta.hpp"
#include "bench/baselines/orpca.hpp"
#include "bench/baselines/pcp.hpp"
#include "bench/baselines/rpca_gd.hpp"
#include "bench/baselines/solve.hpp"

namespace reprocs::baselines {
namespace {

/// One subspace, with outliers of either sign and up to `largest` at random places.
sim::Stream scattered_outliers(Random& random, Index channels, Index frames, Index rank, double rate, double largest) {
  sim::Stream stream = sim::piecewise_stream(random, {sim::random_basis(random, channels, rank)}, {}, frames);
  const sim::Support support = sim::bernoulli_support(random, channels, frames, rate);
  stream.add_outliers(sim::outliers(random, support, 0, largest, sim::Signs::mixed));
  return stream;
}

template <class Online>
double error_after(Online& tracker, const sim::Stream& stream) {
  for (Index t = 0; t < stream.frames(); ++t) tracker.push(stream.observed.col(t));
  return sim::subspace_error(tracker.basis(), stream.bases.back());
}

TEST(Grasta, FindsASubspaceFromARandomStartAndFollowsItsJump) {
  Random random(1);
  Grasta tracker(sim::random_basis(random, 300, 5), {.first_angle = 0.5});
  for (int subspace = 0; subspace < 2; ++subspace) {
    sim::Stream stream = scattered_outliers(random, 300, 3000, 5, 0.1, 5);
    stream.observed = sim::with_noise(random, stream.observed, 3e-3);
    EXPECT_LT(error_after(tracker, stream), 5e-3) << subspace;
    EXPECT_LT(sim::relative_error(tracker.low_rank(), stream.low_rank.rightCols(1)), 5e-3) << subspace;
  }
}

TEST(Grasta, IgnoresAZeroFrame) {
  Random random(2);
  const Matrix<double> basis = sim::random_basis(random, 10, 2);
  Grasta tracker(basis);
  tracker.push(Vector<double>::Zero(10));
  EXPECT_EQ(tracker.basis(), basis);
}

TEST(Orpca, FindsASubspaceFromARandomStartAmongGrossOutliers) {
  Random random(3);
  const sim::Stream stream = scattered_outliers(random, 100, 2000, 5, 0.1, 1000);
  Orpca tracker(sim::random_basis(random, 100, 5), Vector<double>::Ones(5));
  EXPECT_LT(error_after(tracker, stream), 0.5);
  const double expressed_variance = (tracker.basis().transpose() * stream.bases[0]).squaredNorm() / 5;
  EXPECT_GT(expressed_variance, 0.9) << "the paper's measure, 0.05 for a random basis";
}

TEST(Pcp, ShrinksTheSingularValuesOfWideAndTallMatrices) {
  Random random(4);
  const Matrix<double> left = sim::random_basis(random, 5, 3);
  const Matrix<double> right = sim::random_basis(random, 8, 3);
  const Matrix<double> wide = left * Eigen::Vector3d(5, 3, 1).asDiagonal() * right.transpose();
  const Matrix<double> expected = left * Eigen::Vector3d(3, 1, 0).asDiagonal() * right.transpose();
  EXPECT_LT(sim::relative_error(shrink_singular_values(wide, 2), expected), 1e-13);
  EXPECT_LT(sim::relative_error(shrink_singular_values(wide.transpose(), 2), expected.transpose()), 1e-13);
}

TEST(Pcp, IsExactAtARankOfFivePercentWithTenPercentOutliers) {
  Random random(5);
  const sim::Stream stream = scattered_outliers(random, 100, 100, 5, 0.1, 20);
  const Pcp solver = solved(Pcp(stream.observed));
  EXPECT_LT(sim::relative_error(solver.low_rank(), stream.low_rank), 1e-5);
  EXPECT_LT(sim::relative_error(solver.sparse(), stream.sparse), 1e-5);
}

TEST(ModifiedPcp, IsExactWherePcpFailsIfMostOfTheSubspaceIsKnown) {
  Random random(6);
  const sim::Stream stream = scattered_outliers(random, 200, 50, 20, 0.05, 20);
  const Matrix<double> known = stream.bases[0].leftCols(18);
  EXPECT_GT(sim::relative_error(solved(Pcp(stream.observed)).sparse(), stream.sparse), 1e-2);
  EXPECT_LT(sim::relative_error(solved(Pcp(stream.observed, known)).sparse(), stream.sparse), 1e-5);
}

TEST(AltProj, IsExactWithFewOutliersInEachRowAndColumn) {
  Random random(8);
  const sim::Stream stream = scattered_outliers(random, 200, 200, 5, 0.05, 5);
  const AltProjResult<double> parts = alt_proj(stream.observed, {.rank = 5});
  EXPECT_LT(sim::relative_error(parts.low_rank, stream.low_rank), 1e-9);
  EXPECT_EQ(sim::support_f1(parts.sparse, stream.sparse), 1);
}

TEST(RpcaGd, ConvergesLinearlyWithTenPercentOutliers) {
  Random random(7);
  const sim::Stream stream = scattered_outliers(random, 200, 200, 4, 0.1, 5);
  RpcaGd solver(stream.observed, {.rank = 4, .row_fraction = 0.2, .column_fraction = 0.2, .tolerance = 0});
  double error = 1;
  for (int round = 0; round < 5; ++round) {
    solver = solved(solver, 30);
    const double next = sim::relative_error(solver.low_rank(), stream.low_rank);
    EXPECT_LT(next, error / 5) << round;
    error = next;
  }
  EXPECT_LT(error, 1e-5);
}

}  // namespace
}  // namespace reprocs::baselines
