#pragma once

#include <vector>

#include <reprocs/core/model.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/support_solver.hpp>

namespace reprocs::detail {

/// The first fits of several coming frames, made with two matrix products so that the basis is read twice in all.
template <class Scalar>
class BlockFit {
 public:
  struct Guess {
    IndexList ignored;
    IndexList gross;
    IndexList excluded;
    bool ordinary = true;  // The gross entries are a minority.
    Matrix<Scalar> gram;   // The solver's, for `excluded`.
  };

  void clear() { size_ = 0; }

  /// Whether there is a fit for this Frame::position.
  [[nodiscard]] bool has(Index position) const { return position >= 0 && position < size_; }

  [[nodiscard]] const Guess& guess(Index position) const { return at(guesses_, position); }
  [[nodiscard]] const Scalar* coefficients(Index position) const { return coefficients_.col(position).data(); }
  [[nodiscard]] const Scalar* fitted(Index position) const { return fits_.col(position).data(); }

  /// describe(t, guess) sets frame t's lists. load(t, first, rows, target) writes those rows of it in model units.
  template <class Describe, class Load>
  void compute(const Model<Scalar>& model, SupportSolver<Scalar>& solver, Index frames, const Describe& describe,
               const Load& load) {
    const RowBlocks blocks(model.channels(), model.threads);
    if (fits_.rows() != model.channels() || fits_.cols() < frames) fits_.resize(model.channels(), frames);
    guesses_.resize(static_cast<std::size_t>(frames));
    for (Index t = 0; t < frames; ++t) describe(t, at(guesses_, t));

    coefficients_.resize(model.rank(), frames);
    blocks.template sum<Scalar>(coefficients_, partial_sums_,
                                [&](Index first, Index rows, Eigen::Ref<Matrix<Scalar>> part) {
                                  Matrix<Scalar> tile(rows, frames);
                                  for (Index t = 0; t < frames; ++t) {
                                    load(t, first, rows, tile.col(t).data());
                                    for (const Index channel : within(guess(t).excluded, first, rows))
                                      tile(channel - first, t) = 0;
                                  }
                                  part = Products<Scalar>::inner(model.basis.middleRows(first, rows), tile);
                                });
    for (size_ = 0; size_ < frames && solver.factor(model.basis, guess(size_).excluded); ++size_) {
      solver.solve(coefficients_.col(size_).data());
      at(guesses_, size_).gram = solver.gram();
    }
    blocks.for_each([&](Index first, Index rows) {
      fits_.block(first, 0, rows, frames) =
          Products<Scalar>::product(model.basis.middleRows(first, rows), coefficients_);
    });
  }

 private:
  Index size_ = 0;
  std::vector<Guess> guesses_;
  Matrix<Scalar> coefficients_;
  Matrix<Scalar> fits_;
  Matrix<Scalar> partial_sums_;
};

}  // namespace reprocs::detail
