#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

TEST(AltProj, RecoversBothPartsAndTheRankInAnyUnits) {
  for (const double units : {1e-20, 1.0, 1e20}) {
    const sim::Stream stream = steady_stream(1, 120, 6, 150);
    const AltProjResult<double> parts = alt_proj(units * stream.observed);
    EXPECT_EQ(parts.basis.cols(), 6);
    EXPECT_LT(sim::relative_error(parts.low_rank / units, stream.low_rank), 1e-11);
    EXPECT_EQ(sim::support_f1(parts.sparse, stream.sparse), 1);
  }
}

TEST(AltProj, FillsGapsAndMeasuresNoise) {
  Random random(2);
  const sim::Stream stream = steady_stream(2, 120, 5, 200);
  const AltProjResult<float> parts =
      alt_proj(sim::with_gaps(random, sim::with_noise(random, stream.observed, 0.01), 0.2).cast<float>());
  EXPECT_EQ(parts.basis.cols(), 5);
  EXPECT_NEAR(parts.noise, 0.01, 0.001);
  EXPECT_LT(sim::relative_error(parts.low_rank, stream.low_rank), 0.01);
}

TEST(AltProj, ARankSetTooHighIsNotFilledWithJunk) {
  const sim::Stream stream = steady_stream(3, 120, 4, 150);
  Random random(3);
  EXPECT_EQ(alt_proj(stream.observed, {.rank = 12}).basis.cols(), 4);
  EXPECT_EQ(alt_proj(sim::with_noise(random, stream.observed, 0.01), {.rank = 12}).basis.cols(), 4);
}

TEST(AltProj, FindsNothingInZerosOrNoise) {
  EXPECT_EQ(alt_proj(Matrix<double>::Zero(30, 40)).basis.cols(), 0);
  EXPECT_EQ(alt_proj(Random(4).normal_matrix<double>(60, 80)).basis.cols(), 0);
}

TEST(AltProj, NamesWhatIsWrongWithItsInput) {
  Matrix<double> matrix = Matrix<double>::Ones(5, 6);
  EXPECT_THAT([&] { alt_proj(matrix, {.rank = 9}); },
              throws_saying<InvalidOption>("rank is 9, but must be from 1 to 5"));
  EXPECT_THAT([&] { alt_proj(1e200 * matrix); }, throws_saying<InvalidInput>("typical entries are about"));
  matrix(2, 3) = std::numeric_limits<double>::infinity();
  EXPECT_THAT([&] { alt_proj(matrix); }, throws_saying<InvalidInput>("channel 2 of frame 3 is infinite"));
}

TEST(AltProj, FindsALoneOutlierInATinyMatrix) {
  Matrix<double> outlier = Matrix<double>::Zero(5, 10);
  outlier(2, 3) = 1;
  const AltProjResult<double> parts = alt_proj(Matrix<double>(outlier.array() + 1));
  EXPECT_TRUE(parts.low_rank.isOnes(1e-9));
  EXPECT_TRUE(parts.sparse.isApprox(outlier, 1e-9));
  EXPECT_EQ((parts.sparse.array() != 0).count(), 1);
}

}  // namespace
}  // namespace reprocs::test
