#include <Eigen/SVD>

#include <reprocs/linalg/symmetric_product.hpp>

#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

Matrix<double> plain_product(const Matrix<double>& left, const Matrix<double>& right) { return left * right; }

TEST(Orthonormalize, FactorsWellAndBadlyConditionedColumns) {
  Random random(1);
  for (const double closeness : {1.0, 1e-3, 1e-7, 1e-12, 0.0}) {
    Matrix<double> original = random.normal_matrix<double>(50, 6);
    original.col(3) = original.col(1) + closeness * original.col(3);
    original.col(4) *= 1e-200;
    original.col(5) *= closeness;
    Matrix<double> basis = original;
    const Matrix<double> factor = orthonormalize(basis);
    EXPECT_TRUE(plain_product(basis.transpose(), basis).isIdentity(1e-14)) << closeness;
    EXPECT_LT(sim::relative_error(plain_product(basis, factor), original), 1e-14) << closeness;
    EXPECT_TRUE(factor.isUpperTriangular(0));
  }
}

TEST(SymmetricEigen, DecomposesMatricesOfEverySizeAndRank) {
  Random random(2);
  for (const Index size : {1, 2, 3, 8, 31}) {
    for (const Index rank : {Index{0}, Index{1}, size}) {
      const Matrix<double> root = 1e40 * random.normal_matrix<double>(size, rank);
      const Matrix<double> gram = plain_product(root, root.transpose());
      const detail::SymmetricEigen eigen = detail::symmetric_eigen(gram);
      EXPECT_TRUE(std::is_sorted(eigen.values.begin(), eigen.values.end(), std::greater<>()));
      EXPECT_TRUE(plain_product(eigen.vectors.transpose(), eigen.vectors).isIdentity(1e-13));
      EXPECT_LT(sim::relative_error(plain_product(eigen.vectors * eigen.values.asDiagonal(), eigen.vectors.transpose()),
                                    gram),
                1e-13);
    }
  }
}

TEST(PrincipalDirections, MatchADenseSvd) {
  Random random(3);
  const Matrix<double> frames =
      plain_product(random.normal_matrix<double>(40, 5), random.normal_matrix<double>(5, 40)) +
      0.1 * random.normal_matrix<double>(40, 40);
  const Eigen::JacobiSVD<Matrix<double>, Eigen::NoQRPreconditioner> svd(frames, Eigen::ComputeFullU);
  const detail::Directions<double> found =
      detail::principal_directions<double>(frames, {.wanted = 3, .tolerance = 1e-10});
  EXPECT_LT(sim::subspace_error(found.basis, svd.matrixU().leftCols(3)), 1e-9);
  EXPECT_LT(sim::relative_error(found.variances, svd.singularValues().head(3).cwiseAbs2() / 40), 1e-12);
}

TEST(DenseDirections, LeaveOutALoneChannelAndALoneFrame) {
  Random random(4);
  const Matrix<double> basis = sim::random_basis(random, 60, 2);
  Matrix<double> frames = plain_product(basis, random.normal_matrix<double>(2, 80));
  frames.row(7).array() += 5;
  frames.col(11) += 5 * random.normal_matrix<double>(60, 1);
  const detail::Directions<double> found = detail::dense_directions(frames, {.wanted = 10, .floor = 1e-3});
  EXPECT_EQ(found.size(), 2);
  EXPECT_LT(sim::subspace_error(found.basis, basis), basis.row(7).norm() + 1e-6);
}

TEST(SupportSolver, MatchesLeastSquaresOnTheOtherRows) {
  Random random(5);
  for (const Index rank : {1, 7, 8, 9, 30}) {
    const Matrix<double> basis = sim::random_basis(random, 200, rank);
    detail::SupportSolver<double> solver;
    solver.prepare(200, rank);
    IndexList excluded;
    for (int round = 0; round < 12; ++round) {
      const double rate = round < 6 ? 0.1 * round : 0.01;  // First wholly new sets, then small changes to one.
      const IndexList last = round < 6 ? IndexList{} : excluded;
      excluded.clear();
      Matrix<double> kept = basis;
      for (Index i = 0; i < 200; ++i) {
        if ((random.uniform() < rate) == std::binary_search(last.begin(), last.end(), i)) continue;
        excluded.push_back(i);
        kept.row(i).setZero();
      }
      ASSERT_TRUE(solver.refactor(basis, excluded));
      const Vector<double> sums = random.normal_matrix<double>(rank, 1);
      Vector<double> solution = sums;
      solver.solve(solution.data());
      EXPECT_LT(sim::relative_error(plain_product(kept.transpose(), plain_product(kept, solution)), sums), 1e-13);
    }
  }
}

TEST(SupportSolver, MatchesThePlainSystemWithAPriorForAnyNumberOfRows) {
  Random random(8);
  const Matrix<double> basis = sim::random_basis(random, 38, 12);
  const Vector<double> prior = random.uniform_matrix<double>(12, 1, 0, 0.3);
  detail::SupportSolver<double> solver;
  solver.prepare(38, 12, prior);
  Matrix<double> kept = basis;
  for (IndexList excluded; excluded.size() < 15; excluded.push_back(2 * detail::count(excluded))) {
    for (const Index i : excluded) kept.row(i).setZero();
    ASSERT_TRUE(solver.refactor(basis, excluded));
    const Vector<double> values = random.normal_matrix<double>(38, 1);
    Vector<double> solution(12);
    solver.project(basis, values.data(), solution.data());
    solver.solve(solution.data());
    const Matrix<double> system = plain_product(kept.transpose(), kept) + Matrix<double>(prior.asDiagonal());
    EXPECT_LT(sim::relative_error(plain_product(system, solution), plain_product(basis.transpose(), values)), 1e-13);
  }
}

TEST(SymmetricProduct, MatchesThePlainOne) {
  Random random(9);
  for (const Index size : {8, 16, 40}) {
    const Matrix<double> root = random.normal_matrix<double>(size, size);
    const Matrix<double> matrix = plain_product(root, root.transpose());
    const Vector<double> vector = random.normal_matrix<double>(size, 1);
    Vector<double> product(size);
    detail::symmetric_product(matrix, vector.data(), product.data());
    EXPECT_LT(sim::relative_error(product, plain_product(matrix, vector)), 1e-14);
  }
}

TEST(SupportSolver, SaysWhenADirectionGoesUnseen) {
  const Matrix<double> basis = Matrix<double>::Identity(10, 2);
  detail::SupportSolver<double> solver;
  solver.prepare(10, 2);
  EXPECT_FALSE(solver.factor(basis, {1}));
  EXPECT_FALSE(solver.factor(basis, {1, 5}));
  EXPECT_TRUE(solver.factor(basis, {4, 5}));
}

TEST(RobustScale, IsCloseToTheScaledMedian) {
  Random random(6);
  for (const double contamination : {0.0, 0.1, 0.3, 0.45}) {
    for (const double size : {20.0, 1e30}) {
      Vector<double> values = random.normal_matrix<double>(1000, 1);
      values.head(std::lround(1000 * contamination)).array() += size;
      const double exact = detail::median_to_sigma * detail::median<double>(values.cwiseAbs());
      EXPECT_NEAR(detail::robust_scale<double>(values) / exact, 1, 0.1) << contamination << ' ' << size;
    }
  }
}

TEST(RobustScale, SkipsPlaceholdersAndKnowsZero) {
  Vector<double> values = Vector<double>::Zero(100);
  values.head(30).setConstant(2);
  EXPECT_EQ(detail::robust_scale<double>(values), 0);
  EXPECT_NEAR(detail::robust_scale<double>(values, 70), 2 * detail::median_to_sigma, 0.6);
}

TEST(Select, FindsTheSameEntriesAsAPlainLoop) {
  Random random(7);
  for (const Index size : {0, 1, 63, 64, 65, 200}) {
    const Vector<double> values = random.normal_matrix<double>(size, 1);
    IndexList expected;
    for (Index i = 0; i < size; ++i) {
      if (values[i] > 0.5) expected.push_back(i);
    }
    IndexList found;
    detail::select(
        size, [&](Index i) { return values[i] > 0.5; }, found);
    EXPECT_EQ(found, expected);
  }
}

}  // namespace
}  // namespace reprocs::test
