#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/linalg/support_solver.hpp>

namespace reprocs {

/// Least squares on a support: fits a frame, in model units, on the entries that are not excluded.
///
/// It sets a Step's coefficients, low_rank (still in model units), residual and noise.
template <class Scalar>
class SupportFit {
 public:
  /// `prior` is the inverse variance of each coefficient relative to the noise, and may be empty.
  void prepare(const Model<Scalar>& model, const Vector<Scalar>& prior = {}) {
    const Index blocks = detail::RowBlocks(model.channels()).size();
    solver_.prepare(model.channels(), model.rank(), prior);
    threads_ = model.threads;
    partial_sums_.resize(model.rank(), blocks);
    partial_energies_.resize(1, blocks);
    peaks_.resize(blocks);
    previews_ = next_preview_ = 0;
  }

  /// Fails if the other entries do not determine the coefficients.
  bool fit(const Model<Scalar>& model, const VectorView<Scalar>& values, const IndexList& excluded,
           Step<Scalar>& step) {
    const Index preview = next_preview_++;
    if (preview < previews_ && matches_preview(preview, values, excluded)) {
      previewed_ = true;
      step.coefficients = preview_coefficients_.col(preview);
      return measure(values, excluded, step, [&](Index first, Index rows) {
        step.low_rank.segment(first, rows) = preview_fits_.col(preview).segment(first, rows);
      });
    }
    previewed_ = false;
    return solver_.factor(model.basis, excluded) && solve(model, values, excluded, step);
  }

  /// Another fit of the same frame.
  bool refit(const Model<Scalar>& model, const VectorView<Scalar>& values, const IndexList& excluded,
             Step<Scalar>& step) {
    const bool determined =
        previewed_ ? solver_.factor(model.basis, excluded) : solver_.refactor(model.basis, excluded);
    previewed_ = false;
    return determined && solve(model, values, excluded, step);
  }

  [[nodiscard]] double energy() const { return energy_; }  ///< ‖residual‖².
  [[nodiscard]] Scalar peak() const { return peak_; }      ///< The largest |residual|.

  /// The solver, holding the factor for the last fit's `excluded`.
  detail::SupportSolver<Scalar>& solver(const Model<Scalar>& model, const IndexList& excluded) {
    if (previewed_) solver_.factor(model.basis, excluded);
    previewed_ = false;
    return solver_;
  }

  /// Makes the first fits of the next `frames` frames with two matrix products. describe(t, excluded) returns frame t's
  /// values and sets the entries that fit() will be asked to exclude; where it is wrong, fit() works as usual.
  template <class Describe>
  void preview(const Model<Scalar>& model, Index frames, const Describe& describe) {
    using Products = detail::Products<Scalar>;
    if (preview_values_.rows() != model.channels() || preview_values_.cols() < frames) {
      preview_values_.resize(model.channels(), frames);
      preview_fits_.resize(model.channels(), frames);
      preview_excluded_.resize(static_cast<std::size_t>(frames));
    }
    preview_coefficients_.resize(model.rank(), frames);
    for (Index t = 0; t < frames; ++t) {
      IndexList& excluded = detail::at(preview_excluded_, t);
      preview_values_.col(t) = describe(t, excluded);
      for (const Index channel : excluded) preview_values_(channel, t) = 0;
    }
    Products::project(model.basis, preview_values_.leftCols(frames), preview_coefficients_, preview_sums_, threads_);
    for (previews_ = 0; previews_ < frames && solver_.factor(model.basis, detail::at(preview_excluded_, previews_));) {
      solver_.solve(preview_coefficients_.col(previews_++).data());
    }
    detail::RowBlocks(model.channels(), threads_).for_each([&](Index first, Index rows) {
      preview_fits_.block(first, 0, rows, frames).setZero();
      Products::add_product(model.basis.middleRows(first, rows), preview_coefficients_, 1,
                            preview_fits_.block(first, 0, rows, frames));
    });
    next_preview_ = 0;
  }

 private:
  using Part = Eigen::Ref<Matrix<Scalar>>;

  bool solve(const Model<Scalar>& model, const VectorView<Scalar>& values, const IndexList& excluded,
             Step<Scalar>& step) {
    // The excluded entries are zeroed, not subtracted afterwards, so that their size costs no precision.
    Vector<Scalar>& zeroed = step.residual;
    detail::RowBlocks(model.channels(), threads_)
        .template sum<Scalar>(step.coefficients, partial_sums_, [&](Index first, Index rows, Part part) {
          zeroed.segment(first, rows) = values.segment(first, rows);
          for (const Index channel : detail::within(excluded, first, rows)) zeroed[channel] = 0;
          detail::Products<Scalar>::project_vector(model.basis.middleRows(first, rows), &zeroed[first], part.data());
        });
    solver_.solve(step.coefficients.data());
    return measure(values, excluded, step, [&](Index first, Index rows) {
      detail::Products<Scalar>::expand_vector(model.basis.middleRows(first, rows), step.coefficients.data(),
                                              &step.low_rank[first]);
    });
  }

  /// Has `expand` fill each block of low_rank, and takes the residual while the block is still in the cache.
  template <class Expand>
  bool measure(const VectorView<Scalar>& values, const IndexList& excluded, Step<Scalar>& step, const Expand& expand) {
    detail::RowBlocks(values.size(), threads_)
        .template sum<Scalar>(total_energy_, partial_energies_, [&](Index first, Index rows, Part part) {
          expand(first, rows);
          Eigen::VectorBlock<Vector<Scalar>> residual = step.residual.segment(first, rows);
          residual = values.segment(first, rows) - step.low_rank.segment(first, rows);
          for (const Index channel : detail::within(excluded, first, rows)) step.residual[channel] = 0;
          part(0, 0) = residual.squaredNorm();
          peaks_[first / detail::RowBlocks::block_rows] = residual.cwiseAbs().maxCoeff();
        });
    energy_ = static_cast<double>(total_energy_(0));
    peak_ = peaks_.maxCoeff();
    step.noise = std::sqrt(energy_ / detail::real(std::max<Index>(values.size() - detail::count(excluded), 1)));
    return true;
  }

  bool matches_preview(Index preview, const VectorView<Scalar>& values, const IndexList& excluded) {
    if (excluded != detail::at(preview_excluded_, preview)) return false;
    for (const Index channel : excluded) preview_values_(channel, preview) = values[channel];
    return std::memcmp(values.data(), preview_values_.col(preview).data(),
                       sizeof(Scalar) * static_cast<std::size_t>(values.size())) == 0;
  }

  detail::SupportSolver<Scalar> solver_;
  int threads_ = 1;
  double energy_ = 0;
  Scalar peak_ = 0;
  Matrix<Scalar> partial_sums_;
  Matrix<Scalar> partial_energies_;
  Matrix<Scalar> total_energy_ = Matrix<Scalar>::Zero(1, 1);
  Vector<Scalar> peaks_;

  Matrix<Scalar> preview_values_;
  Matrix<Scalar> preview_fits_;
  Matrix<Scalar> preview_coefficients_;
  Matrix<Scalar> preview_sums_;
  std::vector<IndexList> preview_excluded_;
  Index previews_ = 0;
  Index next_preview_ = 0;
  bool previewed_ = false;
};

}  // namespace reprocs
