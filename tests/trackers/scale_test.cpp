// Long streams, many channels, threads and the block call.
#include <thread>

#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

TEST(LongStream, StateIsFlatAndTheBasisOrthonormalAfterTenMillionFloatFrames) {
  Random random(1);
  const Matrix<float> frames = sim::with_noise(random, steady_stream(1, 8, 2, 9973).observed, 0.05).cast<float>();
  Adaptive<float> tracker(8);
  std::size_t early = 0;
  std::size_t late = 0;
  while (tracker.frames() < 10'000'000) {
    tracker.push_block(frames, [](const auto& /*frame*/, const auto& /*step*/) {});
    std::size_t& largest = tracker.frames() < 1'000'000 ? early : late;
    largest = std::max(largest, saved(tracker).size());
  }
  EXPECT_LE(late, early + early / 20);
  EXPECT_EQ(tracker.rank(), 2);
  EXPECT_TRUE(detail::Products<float>::inner(tracker.model().basis, tracker.model().basis).isIdentity(1e-6F));
}

template <class TrackerType>
void expect_threads_change_nothing() {
  Random random(2);
  const Matrix<double> frames = sim::with_noise(random, changing_stream(2, 820, 9000, 2).observed, 0.001);
  TrackerType alone(frames.rows());
  TrackerType shared(frames.rows(), {.threads = 3});
  EXPECT_TRUE(run(alone, frames).low_rank == run(shared, frames).low_rank);
  EXPECT_TRUE(saved(alone) == saved(shared));
}

TEST(Threads, DoNotChangeNorstsResults) { expect_threads_change_nothing<Norst<float>>(); }

TEST(Threads, DoNotChangeTheAdaptiveTrackersResults) { expect_threads_change_nothing<Adaptive<float>>(); }

TEST(Threads, EightTrackersOnEightThreadsMatchSerialRuns) {
  const auto job = [](std::size_t seed) {
    const Matrix<double> frames = changing_stream(seed, 1000).observed;
    Adaptive<double> adaptive(80);
    ReprocsCpca<double> cpca(80);
    return seed % 2 == 0 ? run(adaptive, frames).low_rank : run(cpca, frames).low_rank;
  };
  std::vector<Matrix<double>> results(8);
  std::vector<std::thread> threads;
  for (std::size_t k = 0; k < results.size(); ++k) threads.emplace_back([&, k] { results[k] = job(k); });
  for (std::thread& thread : threads) thread.join();
  for (std::size_t k = 0; k < results.size(); ++k) EXPECT_TRUE(results[k] == job(k)) << k;
}

/// The basis is large enough for the block call to use matrix products.
template <class Recovery>
void expect_blocks_match_pushes() {
  constexpr Index channels = 8000;
  constexpr Index rank = 20;
  Random random(3);
  Model<double> model = model_from_basis<double>(random.uniform_matrix<double>(channels, rank));
  model.variances.setConstant(rank, 1.0 / 3);
  model.weakest_variance = 1.0 / 3;
  model.noise = 1e-4;
  Matrix<double> frames = detail::Products<double>::product(model.basis, random.uniform_matrix<double>(rank, 24));
  frames += spikes(random, channels, 24, 0.001, 1) + 1e-4 * random.uniform_matrix<double>(channels, 24);
  frames.block(100, 4, 60, 12).array() += 0.05;  // Too faint to be guessed at first.
  frames(5, 9) = gap;

  Tracker<Recovery, ProjectedEnergy<double>, RankSvd<double>> single(model, {.window = 22});
  auto block = single;
  block.push_block(frames, [&](const VectorView<double>& frame, const Step<double>& step) {
    const Step<double>& expected = single.push(frame);
    EXPECT_EQ(step.support, expected.support) << step.frame;
    EXPECT_LT(sim::relative_error(step.low_rank, expected.low_rank), 1e-12) << step.frame;
  });
  EXPECT_EQ(single.frames(), 24);
  EXPECT_EQ(single.recovery().splitter().anticipated_fits(), 0);
  EXPECT_GE(block.recovery().splitter().anticipated_fits(), 6);
}

TEST(BlockCall, MatchesPushWithL1Recovery) { expect_blocks_match_pushes<L1Recovery<double>>(); }

TEST(BlockCall, MatchesPushWithSelfScaledRecovery) { expect_blocks_match_pushes<SelfScaledRecovery<double>>(); }

}  // namespace
}  // namespace reprocs::test
