#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/support_solver.hpp>
#include <reprocs/recovery/block_fit.hpp>

namespace reprocs::detail {

/// Least squares on a support: fits a frame, in model units, on the entries that are not excluded.
///
/// It sets a Step's coefficients, low_rank (still in model units), residual and noise.
template <class Scalar>
class SupportFit {
 public:
  /// `prior` is the inverse variance of each coefficient relative to the noise, and may be empty.
  void prepare(const Model<Scalar>& model, const Vector<Scalar>& prior = {}) {
    const Index blocks = RowBlocks(model.channels()).size();
    solver_.prepare(model.channels(), model.rank(), prior, model.threads);
    threads_ = model.threads;
    partial_sums_.resize(model.rank(), blocks);
    partial_energies_.resize(1, blocks);
    peaks_.resize(blocks);
  }

  /// Fails if the other entries do not determine the coefficients.
  bool fit(const Model<Scalar>& model, const VectorView<Scalar>& values, const IndexList& excluded,
           Step<Scalar>& step) {
    return solver_.factor(model.basis, excluded) && solve(model, values, excluded, step);
  }

  /// Another fit of the same frame.
  bool refit(const Model<Scalar>& model, const VectorView<Scalar>& values, const IndexList& excluded,
             Step<Scalar>& step) {
    return solver_.refactor(model.basis, excluded) && solve(model, values, excluded, step);
  }

  /// The same as fit(), from the work that `block` did ahead for the frame at `position`.
  bool adopt(const Model<Scalar>& model, const VectorView<Scalar>& values, const BlockFit<Scalar>& block,
             Index position, Step<Scalar>& step) {
    const IndexList& excluded = block.guess(position).excluded;
    solver_.restore(model.basis, excluded, block.guess(position).gram);
    std::copy_n(block.coefficients(position), model.rank(), step.coefficients.data());
    return measure(values, excluded, step, [&](Index first, Index rows) {
      std::copy_n(block.fitted(position) + first, rows, &step.low_rank[first]);
    });
  }

  [[nodiscard]] double energy() const { return energy_; }  ///< ‖residual‖².
  [[nodiscard]] Scalar peak() const { return peak_; }      ///< The largest |residual|.

  /// It holds the factor of the last fit.
  [[nodiscard]] SupportSolver<Scalar>& solver() { return solver_; }

 private:
  using Part = Eigen::Ref<Matrix<Scalar>>;
  static constexpr Index few_channels = 64;

  bool solve(const Model<Scalar>& model, const VectorView<Scalar>& values, const IndexList& excluded,
             Step<Scalar>& step) {
    // The excluded entries are zeroed, not subtracted afterwards, so that their size costs no precision.
    Vector<Scalar>& zeroed = step.residual;
    RowBlocks(model.channels(), threads_)
        .template sum<Scalar>(step.coefficients, partial_sums_, [&](Index first, Index rows, Part part) {
          zeroed.segment(first, rows) = values.segment(first, rows);
          for (const Index channel : within(excluded, first, rows)) zeroed[channel] = 0;
          if (model.channels() <= few_channels) return solver_.project(model.basis, zeroed.data(), part.data());
          Products<Scalar>::project_vector(rows_of(model.basis, first, rows), &zeroed[first], part.data());
        });
    solver_.solve(step.coefficients.data());
    return measure(values, excluded, step, [&](Index first, Index rows) {
      Products<Scalar>::expand_vector(rows_of(model.basis, first, rows), step.coefficients.data(),
                                      &step.low_rank[first]);
    });
  }

  /// Has `expand` fill each block of low_rank, and takes the residual while the block is still in the cache.
  template <class Expand>
  bool measure(const VectorView<Scalar>& values, const IndexList& excluded, Step<Scalar>& step, const Expand& expand) {
    RowBlocks(values.size(), threads_)
        .template sum<Scalar>(total_energy_, partial_energies_, [&](Index first, Index rows, Part part) {
          expand(first, rows);
          Eigen::VectorBlock<Vector<Scalar>> residual = step.residual.segment(first, rows);
          residual = values.segment(first, rows) - step.low_rank.segment(first, rows);
          for (const Index channel : within(excluded, first, rows)) step.residual[channel] = 0;
          part(0, 0) = residual.squaredNorm();
          peaks_[first / RowBlocks::block_rows] = residual.cwiseAbs().maxCoeff();
        });
    energy_ = static_cast<double>(total_energy_(0));
    peak_ = peaks_.maxCoeff();
    step.noise = std::sqrt(energy_ / real(std::max<Index>(values.size() - count(excluded), 1)));
    return true;
  }

  SupportSolver<Scalar> solver_;
  int threads_ = 1;
  double energy_ = 0;
  Scalar peak_ = 0;
  Matrix<Scalar> partial_sums_;
  Matrix<Scalar> partial_energies_;
  Matrix<Scalar> total_energy_ = Matrix<Scalar>::Zero(1, 1);
  Vector<Scalar> peaks_;
};

}  // namespace reprocs::detail
