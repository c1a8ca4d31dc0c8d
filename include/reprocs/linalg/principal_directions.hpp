#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/random.hpp>
#include <reprocs/core/types.hpp>
#include <reprocs/linalg/orthonormalize.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>

namespace reprocs::detail {

/// Left singular vectors of a matrix of frames, strongest first.
template <class Scalar>
struct Directions {
  Matrix<Scalar> basis;
  Vector<double> variances;     ///< σ² over the number of frames.
  Matrix<Scalar> coefficients;  ///< basisᵀ frames.

  [[nodiscard]] Index size() const { return basis.cols(); }

  void keep(Index count) {
    basis = Matrix<Scalar>(basis.leftCols(count));
    variances = Vector<double>(variances.head(count));
    coefficients = Matrix<Scalar>(coefficients.topRows(count));
  }

  /// Keeps the directions j for which wanted(j) holds, asking in order. Returns whether any was dropped.
  template <class Test>
  bool keep_if(const Test& wanted) {
    const Index before = size();
    Index kept = 0;
    for (Index j = 0; j < before; ++j) {
      if (!wanted(j)) continue;
      basis.col(kept) = basis.col(j);
      variances[kept] = variances[j];
      coefficients.row(kept++) = coefficients.row(j);
    }
    if (kept < before) keep(kept);
    return kept < before;
  }

  /// The papers' incoherence: drops each direction that would take some channel's leverage, which starts at `sums`,
  /// so near 1 that its outliers could hide in the fit.
  bool keep_incoherent(Vector<Scalar> sums) {
    const Scalar crowding = (sums.sum() + static_cast<Scalar>(size())) / static_cast<Scalar>(sums.size());
    if (sums.size() < 12 || crowding > Scalar{0.4F}) return false;
    const Scalar limit = std::max(Scalar{0.85F} + crowding / 4, sums.maxCoeff() + Scalar{0.01F});
    return keep_if([&](Index j) {
      if ((sums + basis.col(j).cwiseAbs2()).maxCoeff() > limit) return false;
      sums += basis.col(j).cwiseAbs2();
      return true;
    });
  }

  [[nodiscard]] Index count_above(double variance) const { return (variances.array() > variance).count(); }
};

struct DirectionSearch {
  Index wanted = 1;         ///< How many must converge.
  double floor = 0;         ///< Those with less variance need not.
  double tolerance = 1e-3;  ///< On the angle that a further iteration would turn each by.
  int max_iterations = 12;
  int threads = 1;
  bool in_any_order = false;  ///< The result must not depend on the order of the frames, which costs a product.
};

/// `start` with arbitrary columns added, up to `count`. They mix the frames, which saves an iteration.
template <class Scalar>
Matrix<Scalar> widened_start(const MatrixView<Scalar>& frames, const Matrix<Scalar>& start, Index count,
                             const DirectionSearch& search) {
  using Tall = Products<Scalar>;
  Matrix<Scalar> basis(frames.rows(), count);
  const Index given = std::min(start.cols(), count);
  if (given > 0) basis.leftCols(given) = start.leftCols(given);
  Matrix<Scalar> mix = Random(static_cast<std::uint64_t>(given))
                           .uniform_matrix<Scalar>(search.in_any_order ? frames.rows() : frames.cols(), count - given);
  if (search.in_any_order) mix = Tall::inner(frames, mix, search.threads);
  basis.rightCols(count - given) = Tall::product(frames, mix, search.threads);
  orthonormalize(basis, search.threads);
  return basis;
}

/// Subspace iteration from the orthonormal `basis`. Each iteration costs two products with the frames.
template <class Scalar>
Directions<Scalar> iterate_directions(const MatrixView<Scalar>& frames, Matrix<Scalar> basis,
                                      const DirectionSearch& search) {
  using Tall = Products<Scalar>;
  const double count = real(std::max<Index>(frames.cols(), 1));
  bool converged = false;
  for (int iteration = 0;; ++iteration) {
    const Matrix<double> overlap = widened(Tall::inner(basis, frames, search.threads));
    const SymmetricEigen ritz = symmetric_eigen(Small::outer(overlap, overlap) / count);
    Matrix<double> coefficients = Small::inner(ritz.vectors, overlap);
    Directions<Scalar> found{Tall::product(basis, narrowed<Scalar>(ritz.vectors), search.threads),
                             coefficients.rowwise().squaredNorm() / count, narrowed<Scalar>(coefficients)};
    if (converged || iteration == search.max_iterations || basis.cols() == 0) return found;

    // Scaled so that a converged direction maps to itself.
    const double least = std::max(found.variances[0] * square(rounding_noise<Scalar>), 1e-290);
    coefficients.array().colwise() /= count * found.variances.array().max(least);
    basis = Tall::outer(frames, narrowed<Scalar>(coefficients), search.threads);
    const Index judged = std::min(search.wanted, found.count_above(std::max(search.floor, least)));
    converged = true;
    for (Index j = 0; j < judged; ++j) {
      converged &= static_cast<double>((basis.col(j) - found.basis.col(j)).norm()) <= search.tolerance;
    }
    orthonormalize(basis, search.threads);
  }
}

/// The strongest `search.wanted` directions, or as many as the frames have.
template <class Scalar>
Directions<Scalar> principal_directions(const MatrixView<Scalar>& frames, const DirectionSearch& search,
                                        const Matrix<Scalar>& start = {}) {
  const Index possible = std::min(frames.rows(), frames.cols());
  const Index carried = std::min(search.wanted + 3, possible);  // The spare ones speed up the last that is wanted.
  Directions<Scalar> found = iterate_directions(frames, widened_start(frames, start, carried, search), search);
  found.keep(std::min(search.wanted, possible));
  return found;
}

/// The entry that holds nearly all of a vector's energy, or -1 if it is spread out or too short to tell.
template <class Derived>
Index lone_entry(const Eigen::MatrixBase<Derived>& vector) {
  Index position = 0;
  const double largest = static_cast<double>(vector.cwiseAbs2().maxCoeff(&position));
  return vector.size() >= 12 && largest > 0.8 * static_cast<double>(vector.squaredNorm()) ? position : -1;
}

/// Every direction with a variance above `search.floor`, `search.wanted` at most, that is spread over channels and
/// over time. A lone channel or frame is an outlier, not a direction: it is zeroed in `frames`, and the search
/// repeated.
template <class Scalar>
Directions<Scalar> dense_directions(Matrix<Scalar>& frames, const DirectionSearch& search,
                                    const Matrix<Scalar>& start = {}) {
  DirectionSearch batch = search;
  batch.wanted = std::min(search.wanted, std::max<Index>(5, start.cols() + 1));
  Directions<Scalar> found{Matrix<Scalar>(frames.rows(), 0), {}, Matrix<Scalar>(0, frames.cols())};
  if (search.wanted < 1 || static_cast<double>(frames.squaredNorm()) <= search.floor * real(frames.cols()))
    return found;
  found.basis = start;
  for (int cleanings = 0;;) {
    found = principal_directions<Scalar>(frames, batch, found.basis);
    found.keep(found.count_above(search.floor));
    if (found.size() == batch.wanted && batch.wanted < search.wanted) {
      batch.wanted = std::min(search.wanted, 3 * batch.wanted);
      continue;
    }
    Index dense = found.size();
    for (Index j = found.size() - 1; j >= 0; --j) {
      const Index channel = lone_entry(found.basis.col(j));
      const Index frame = lone_entry(found.coefficients.row(j));
      if (channel >= 0) frames.row(channel).setZero();
      if (frame >= 0) frames.col(frame).setZero();
      if (channel >= 0 || frame >= 0) dense = j;
    }
    if (dense < found.size() && ++cleanings < 8) continue;
    found.keep(dense);
    return found;
  }
}

/// Adds the part of `directions` that is orthogonal to `basis`.
template <class Scalar>
void append_directions(Matrix<Scalar>& basis, const Matrix<Scalar>& directions, int threads = 1) {
  Matrix<Scalar> joined(basis.rows(), basis.cols() + directions.cols());
  joined.leftCols(basis.cols()) = basis;
  joined.rightCols(directions.cols()) = directions;
  orthonormalize(joined, threads);
  basis = std::move(joined);
}

/// frames -= basis basisᵀ frames.
template <class Scalar>
void project_out(const MatrixView<Scalar>& basis, Matrix<Scalar>& frames, int threads = 1) {
  Products<Scalar>::add_product(basis, Products<Scalar>::inner(basis, frames, threads), -1, frames, threads);
}

inline Vector<double> concatenated(const Vector<double>& first, const Vector<double>& second) {
  Vector<double> result(first.size() + second.size());
  result.head(first.size()) = first;
  result.tail(second.size()) = second;
  return result;
}

}  // namespace reprocs::detail
