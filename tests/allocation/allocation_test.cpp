// Counts every heap allocation, Eigen's and the standard library's alike, by replacing glibc's malloc.
#include <cstddef>

#include "tests/support/tracking.hpp"

namespace {
std::size_t allocations = 0;
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): glibc's names.
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* __libc_calloc(std::size_t count, std::size_t size);
extern "C" void* __libc_realloc(void* memory, std::size_t size);

extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

extern "C" void* calloc(std::size_t count, std::size_t size) noexcept {
  ++allocations;
  return __libc_calloc(count, size);
}

extern "C" void* realloc(void* memory, std::size_t size) noexcept {
  ++allocations;
  return __libc_realloc(memory, size);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace reprocs::test {
namespace {

template <class TrackerType>
void expect_none_between_boundaries(Index channels) {
  using Scalar = typename TrackerType::Scalar;
  Random random(1);
  Matrix<double> observed = sim::with_noise(random, changing_stream(1, 1500, channels).observed, 0.01);
  observed.middleCols(900, 300) = sim::with_gaps(random, observed.middleCols(900, 300), 0.1);
  for (const Index empty : {333, 1333}) observed.col(empty).setConstant(gap);
  const Matrix<Scalar> frames = observed.cast<Scalar>();
  TrackerType tracker(channels);
  std::size_t at_boundaries = 0;
  for (Index t = 0; t < frames.cols(); ++t) {
    const bool boundary =
        !tracker.ready() || tracker.window().size() == 0 || tracker.window().size() + 1 == tracker.window().length();
    const std::size_t before = allocations;
    tracker.push(frames.col(t));
    const std::size_t made = allocations - before;
    ASSERT_TRUE(boundary || made == 0) << "frame " << t << " made " << made;
    at_boundaries += made;
  }
  EXPECT_GT(at_boundaries, 0U) << "the counter does not work";
}

TEST(Allocation, NoneBetweenWindowBoundaries) {
  expect_none_between_boundaries<Norst<double>>(80);
  expect_none_between_boundaries<Norst<float>>(2500);
  expect_none_between_boundaries<ReprocsCpca<double>>(80);
  expect_none_between_boundaries<Adaptive<double>>(80);
  expect_none_between_boundaries<Adaptive<float>>(2500);
}

}  // namespace
}  // namespace reprocs::test
