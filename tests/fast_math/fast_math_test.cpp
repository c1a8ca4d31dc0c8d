// Built with -ffast-math, under which the compiler assumes that no value is NaN or infinite, and with row-major
// as Eigen's default order.
#include <bit>
#include <cstdint>

#include <gtest/gtest.h>

#include <reprocs/trackers/adaptive.hpp>

namespace reprocs::test {
namespace {

/// Through a volatile, so that the compiler cannot see what the value is.
float from_bits(std::uint32_t bits) {
  const volatile std::uint32_t hidden = bits;
  return std::bit_cast<float>(std::uint32_t{hidden});
}

TEST(FastMath, GapsAreFilledAndInfinitiesRefused) {
  Random random(1);
  const Matrix<float> truth =
      detail::Products<float>::product(random.normal_matrix<float>(70, 3), random.normal_matrix<float>(3, 600));
  Adaptive<float> tracker(70);
  for (Index t = 0; t < truth.cols(); ++t) {
    Vector<float> frame = truth.col(t);
    frame[t % 70] = from_bits(0x7fc00000);
    const Step<float>& step = tracker.push(frame);
    ASSERT_EQ(step.missing, IndexList{t % 70});
    ASSERT_TRUE(all_finite(step.low_rank.data(), 70));
    ASSERT_TRUE(t < 200 || (step.cleaned - truth.col(t)).norm() < 1e-3F) << t;
  }
  EXPECT_EQ(tracker.rank(), 3);
  Vector<float> frame = truth.col(0);
  frame[69] = from_bits(0xff800000);
  EXPECT_THROW(tracker.push(frame), InvalidInput);
}

}  // namespace
}  // namespace reprocs::test
