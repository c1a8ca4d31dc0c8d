#include "literal_norst.hpp"

#include <cstdint>

#include <gtest/gtest.h>

#include "record.hpp"

namespace reprocs::theorems {
namespace {

class AgainstLiteralNorst : public testing::TestWithParam<int> {
 protected:
  static constexpr Index channels = 60;
  static constexpr LiteralNorst::Parameters parameters{
      .steps = 4, .threshold = 5, .noise_bound = 10.0 / 15, .change_threshold = 8e-4};

  // No change is in the last frame of a window: the library takes a lone frame for an outlier, and waits a window.
  Random random{static_cast<std::uint64_t>(GetParam())};
  sim::Stream stream = sim::norst_stream(random.bits(), {.channels = channels,
                                                         .frames = 1080,
                                                         .rank = 3,
                                                         .train = 0,
                                                         .changes = {320, 710},
                                                         .rotation = 4e-3,
                                                         .outliers = sim::Outliers::bernoulli,
                                                         .rate = 0.15});
  Matrix<double> start = sim::rotated_basis(random, stream.bases[0], 4e-3);
  LiteralNorst literal{start, parameters};
  Norst<double> tracker = Norst<double>::from_basis(start, {.rank = 3,
                                                            .window = channels,
                                                            .steps = parameters.steps,
                                                            .threshold = parameters.threshold,
                                                            .noise_bound = parameters.noise_bound,
                                                            .change_threshold = parameters.change_threshold});

  /// The two must agree on every support and change, and differ by no more than `share` of the paper's own error.
  void expect_agreement(double share) {
    Index changes = 0;
    for (Index t = 0; t < stream.frames(); ++t) {
      const Vector<double> frame = stream.observed.col(t);
      const double error = sim::subspace_error(literal.basis(), stream.basis_at(t));
      ASSERT_LE(sim::subspace_error(tracker.basis(), literal.basis()), share * error) << t;
      const Vector<double> sparse = literal.sparse_part(frame);
      const Step<double>& step = tracker.push(frame);
      ASSERT_EQ(sim::support_f1(step.sparse, sparse), 1) << t;
      ASSERT_LE((step.cleaned + sparse - frame).norm(), share * error * stream.low_rank.col(t).norm()) << t;
      ASSERT_EQ(step.change_detected, literal.learn(frame - sparse)) << t;
      changes += step.change_detected ? 1 : 0;
    }
    EXPECT_EQ(changes, 2);
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, AgainstLiteralNorst, testing::Range(0, 3));

TEST_P(AgainstLiteralNorst, TheTrackerMatchesToWithinItsSvdTolerance) { expect_agreement(RankSvdOptions{}.tolerance); }

TEST_P(AgainstLiteralNorst, TheTrackerMatchesToRoundingWhenItsSvdIsExact) {
  tracker.update() = RankSvd<double>({.rank = 3, .steps = parameters.steps, .tolerance = 1e-12});
  expect_agreement(1e-8);
}

// With outliers on both sides of ω, the support depends on the exact ℓ1 solution.
TEST_P(AgainstLiteralNorst, OutliersNearTheThresholdFallOnTheSameSideOfIt) {
  const Matrix<double> sparse =
      sim::outliers(random, stream.sparse.leftCols(300).array() != 0, 4.8, 5.6, sim::Signs::mixed);
  Index found = 0;
  for (Index t = 0; t < sparse.cols(); ++t) {
    const Vector<double> frame = stream.low_rank.col(t) + sparse.col(t);
    const Step<double>& step = tracker.separate(frame);
    ASSERT_LE((step.sparse - literal.sparse_part(frame)).norm(), 1e-10) << t;
    found += detail::count(step.support);
  }
  EXPECT_NEAR(detail::real(found) / detail::real((sparse.array() != 0).count()), 0.5, 0.25);
}

}  // namespace
}  // namespace reprocs::theorems
