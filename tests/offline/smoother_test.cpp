#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

template <class TrackerType>
void expect_every_frame_once_and_in_time() {
  const sim::Stream stream = changing_stream(1, 1500);
  for (const Index length : {2, 199, 200, 201, 650, 777, 1500}) {
    for (const Index max_delay : {1, 40, 1000}) {
      TrackerType tracker(stream.channels());
      Smoother smoother(tracker, {.max_delay = max_delay});
      Index next = 0;
      const auto check = [&](const VectorView<double>& frame, const Step<double>& step) {
        ASSERT_EQ(step.frame, next);
        ASSERT_EQ(frame, stream.observed.col(next++));
        ASSERT_NE(step.status, Status::warming_up);
      };
      for (Index t = 0; t < length; ++t) {
        smoother.push(stream.observed.col(t), check);
        ASSERT_TRUE(!tracker.ready() || t + 1 - next <= max_delay) << t << ' ' << max_delay;
      }
      smoother.finish(check);
      EXPECT_EQ(next, length);
    }
  }
}

TEST(Smoother, GivesEveryFrameOnceInOrderAndInTimeWithNorst) { expect_every_frame_once_and_in_time<Norst<double>>(); }

TEST(Smoother, GivesEveryFrameOnceInOrderAndInTimeWithAdaptive) {
  expect_every_frame_once_and_in_time<Adaptive<double>>();
}

TEST(Smoother, ATailThatEndsMidUpdateGainsFromWhatIsKnown) {
  const sim::Stream stream = changing_stream(2, 1050);
  Norst<double> online(stream.channels());
  const Decomposition<double> parts = decompose(stream.observed, Norst<double>(stream.channels()));
  EXPECT_LT(sim::relative_error(parts.low_rank, stream.low_rank),
            run(online, stream.observed).error(stream.low_rank, 0) / 50);
}

TEST(Decompose, SplitsAMatrixInOneCall) {
  const sim::Stream stream = changing_stream(3, 1000);
  const Decomposition<double> parts = decompose(stream.observed);
  EXPECT_LT(sim::relative_error(parts.low_rank, stream.low_rank), 1e-10);
  EXPECT_EQ(sim::support_f1(parts.sparse, stream.sparse), 1);
  EXPECT_LT(sim::subspace_error(parts.basis, stream.bases[1]), 1e-10);
  ASSERT_EQ(parts.changes.size(), 1U);
  EXPECT_NEAR(detail::real(parts.changes[0]), change_frame, 3);
}

TEST(Decompose, GivesWhatASmootherDoesWithoutItsCopies) {
  Random random(5);
  Matrix<double> frames =
      sim::with_gaps(random, sim::with_noise(random, changing_stream(5, 1400).observed, 0.01), 0.02);
  frames.row(3).tail(400).array() += 5;
  const Decomposition<double> parts = decompose(frames, {.patience = 100});
  Adaptive<double> tracker(frames.rows(), {.patience = 100});
  Smoother smoother(tracker);
  const auto compare = [&](const VectorView<double>& /*frame*/, const Step<double>& step) {
    ASSERT_EQ(step.low_rank, parts.low_rank.col(step.frame));
    ASSERT_EQ(step.sparse, parts.sparse.col(step.frame));
    ASSERT_EQ(step.score, parts.scores[step.frame]);
  };
  smoother.push(frames, compare);
  smoother.finish(compare);
}

TEST(Decompose, TakesShortAndEmptyMatrices) {
  const sim::Stream stream = steady_stream(4, 80, 3, 60);
  EXPECT_LT(sim::relative_error(decompose(stream.observed.cast<float>()).low_rank, stream.low_rank), 1e-4);
  EXPECT_EQ(decompose(Matrix<double>(5, 0)).low_rank.cols(), 0);
}

}  // namespace
}  // namespace reprocs::test
