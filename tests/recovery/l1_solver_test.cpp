#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

struct L1Problem {
  Model<double> model;
  Vector<double> frame;
  IndexList missing;
  double noise_bound = 0;

  [[nodiscard]] Vector<double> projected(const Vector<double>& vector) const {
    return vector - model.basis * (model.basis.transpose() * vector);
  }
};

L1Problem l1_problem(std::uint64_t seed, Index channels, Index rank, double rate, double noise, double gaps) {
  Random random(seed);
  L1Problem problem;
  problem.model = model_from_basis<double>(sim::random_basis(random, channels, rank));
  problem.frame = problem.model.basis * sim::coefficients(random, rank, 1) + spikes(random, channels, 1, rate, 2) +
                  noise * random.normal_matrix<double>(channels, 1);
  problem.noise_bound = 0.3;
  for (Index i = 0; i < channels; ++i) {
    if (random.uniform() >= gaps) continue;
    problem.missing.push_back(i);
    problem.frame[i] = 0;
  }
  return problem;
}

struct L1Solution {
  Vector<double> sparse;   // x, on the observed entries.
  Vector<double> clipped;  // Ψ(y - x), which is also the dual solution times λ.
  double lambda = 0;
  IndexList support;  // By the tracker's route, which may stop early.
};

L1Solution solve_l1(const L1Problem& problem, double threshold = 1) {
  FrameSplitter<double> splitter;
  detail::L1Solver<double> solver;
  Step<double> step;
  splitter.prepare(problem.model);
  solver.prepare(problem.model);
  step.reserve(problem.model.channels(), problem.model.rank());
  const Frame<double> frame{{problem.frame.data(), problem.frame.size()}, problem.missing};
  L1Solution solution;
  EXPECT_TRUE(splitter.start(problem.model, frame, step));
  solver.find_support(problem.model, splitter, step, problem.noise_bound, threshold, solution.support);
  EXPECT_TRUE(splitter.start(problem.model, frame, step));
  solver.prepare(problem.model);
  EXPECT_TRUE(solver.solve(problem.model, splitter, step, problem.noise_bound));
  solution.lambda = solver.lambda();
  solution.clipped = solver.residual().cwiseMax(-solution.lambda).cwiseMin(solution.lambda);
  solution.sparse = solver.residual() - solution.clipped;
  return solution;
}

/// ADMM on min ‖x‖₁ + indicator(‖Ψ(y - z)‖ ≤ ξ) with x = z. It shares nothing with the library's solver.
Vector<double> solve_by_admm(const L1Problem& problem) {
  Vector<double> sparse = Vector<double>::Zero(problem.frame.size());
  Vector<double> feasible = sparse;
  Vector<double> dual = sparse;
  for (int iteration = 0; iteration < 4000; ++iteration) {
    const Vector<double> target = feasible - dual;
    sparse = target - target.cwiseMax(-0.1).cwiseMin(0.1);
    const Vector<double> miss = problem.projected(problem.frame - sparse - dual);
    feasible = sparse + dual + std::max(0.0, 1 - problem.noise_bound / miss.norm()) * miss;
    dual += sparse - feasible;
  }
  return sparse;
}

TEST(L1Solver, ClosesTheDualityGap) {
  for (std::uint64_t seed = 0; seed < 240; ++seed) {
    SCOPED_TRACE(seed);
    const double rate = 0.1 * static_cast<double>(seed % 4);
    const double noise = std::pow(10.0, -1 - static_cast<double>(seed % 3));
    const L1Problem problem =
        l1_problem(seed, seed % 5 == 0 ? 40 : 200, seed % 2 == 0 ? 3 : 10, rate, noise, seed % 7 < 2 ? 0.2 : 0);
    const L1Solution solution = solve_l1(problem);
    const double primal = solution.sparse.lpNorm<1>();
    ASSERT_LE(solution.clipped.norm(), problem.noise_bound * (1 + 1e-9));
    if (primal == 0) continue;
    // v is dual feasible if Pᵀv = 0, ‖v‖∞ ≤ 1 and it is zero at the gaps. Then vᵀy - ξ‖v‖ bounds the optimum from
    // below.
    const Vector<double> dual = solution.clipped / solution.lambda;
    ASSERT_LT((problem.model.basis.transpose() * dual).norm(), 1e-9);
    for (const Index i : problem.missing) ASSERT_EQ(dual[i], 0);
    EXPECT_NEAR(dual.dot(problem.frame) - problem.noise_bound * dual.norm(), primal, 1e-10 * (1 + primal));
  }
}

TEST(L1Solver, AgreesWithAnIndependentSolver) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const L1Problem problem = l1_problem(seed, 60, 4, 0.15, seed % 2 == 0 ? 0.01 : 0.06, 0);
    EXPECT_LT((solve_l1(problem).sparse - solve_by_admm(problem)).norm(), 1e-7) << seed;
  }
}

TEST(L1Solver, StoppingEarlyGivesTheExactSolutionsSupport) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const double threshold = 1.5 + 0.01 * static_cast<double>(seed);  // Up through the outliers' own sizes.
    const L1Solution solution = solve_l1(l1_problem(seed, 300, 3, 0.03, seed % 2 == 0 ? 0 : 0.01, 0), threshold);
    IndexList expected;
    detail::select(
        300, [&](Index i) { return std::abs(solution.sparse[i]) > threshold; }, expected);
    EXPECT_EQ(solution.support, expected) << seed;
  }
}

}  // namespace
}  // namespace reprocs::test
