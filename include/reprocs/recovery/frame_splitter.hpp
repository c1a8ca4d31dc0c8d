#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <reprocs/core/frame_reader.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/recovery/support_fit.hpp>
#include <reprocs/recovery/support_guess.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs {

/// Everything in a recovery policy except the choice of the support: the change to model units, a first fit on a
/// guessed support, fits on later ones, and the results in the input's units.
///
///     splitter.start(model, frame, step);          // step.support is the guess
///     step.support = ...;                          // from values() and step.low_rank
///     splitter.refit(model, step);
///     splitter.finish(model, frame, step);
template <class Scalar>
class FrameSplitter {
 public:
  /// A `self_scaled` fit has the model's variances as a prior on the coefficients, and takes frames of any size.
  void prepare(const Model<Scalar>& model, bool self_scaled = false);

  /// Leaves these channels out of every fit. They are reported as outliers.
  void set_aside(const IndexList& channels) { set_aside_ = channels; }

  /// Fits the frame on a guessed support. Returns whether the fit is determined.
  bool start(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step);

  /// Fits the frame on step.support, for a caller who knows it.
  bool start_from_support(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step);

  /// Fits the frame again, on step.support.
  bool refit(const Model<Scalar>& model, Step<Scalar>& step);

  /// The entries that are too large for any fit, by the model alone. It is empty unless they are the majority.
  [[nodiscard]] const IndexList& gross_majority() const { return guess_.majority(); }

  /// Makes the frame undetermined, so that finish() predicts it without these entries.
  void reject(const IndexList& wild) {
    guess_.set_gross(wild);
    determined_ = false;
  }

  /// Completes the step from the last fit or, if that was undetermined, from the model's prediction.
  void finish(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step);

  void remember(const Step<Scalar>& step) { guess_.remember(step.support); }
  void remember(const IndexList& support) { guess_.remember(support); }

  /// Makes the first fits of the coming frames together, if the basis is too large for the cache to do that job.
  void anticipate(const Model<Scalar>& model, const MatrixView<Scalar>& frames);

  /// The frame in model units, with 0 at ignored().
  [[nodiscard]] Eigen::Map<const Vector<Scalar>> values() const { return {values_, standardized_.size()}; }

  /// Entries that say nothing about the fit: the gaps, and the channels unlearned or set aside.
  [[nodiscard]] const IndexList& ignored() const { return ignored_; }

  /// ignored() and the support of the last fit.
  [[nodiscard]] const IndexList& excluded() const { return excluded_; }

  [[nodiscard]] const Vector<Scalar>& spread() const { return guess_.spread(); }
  [[nodiscard]] detail::SupportFit<Scalar>& fit() { return fit_; }

  /// How many first fits so far were made ahead, by anticipate().
  [[nodiscard]] FrameIndex anticipated_fits() const { return anticipated_fits_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("guess", guess_);
  }

 private:
  // Below either of these, matrix products save less than their extra copies cost.
  static constexpr Index least_block_rank = 20;
  static constexpr Index least_block_bytes = Index{1} << 20U;
  static constexpr Scalar least_prior = Scalar{1e-4F};

  void load(const Model<Scalar>& model, const Frame<Scalar>& frame) {
    detail::unite(model.unlearned, set_aside_, scratch_);
    detail::unite(frame.missing, scratch_, ignored_);
    values_ = frame.values.data();
    if (in_model_units_ && scratch_.empty()) return;
    detail::RowBlocks(model.channels(), model.threads).for_each([&](Index first, Index rows) {
      to_model_units(model, frame.values.data(), first, rows, &standardized_[first]);
    });
    for (const Index i : ignored_) standardized_[i] = 0;
    values_ = standardized_.data();
  }

  void to_model_units(const Model<Scalar>& model, const Scalar* frame, Index first, Index rows, Scalar* target) const {
    constexpr Scalar limit = detail::largest_safe<Scalar>;
    const Eigen::Map<const Vector<Scalar>> values(frame + first, rows);
    Eigen::Map<Vector<Scalar>> result(target, rows);
    if (!in_model_units_) {
      result = (values - model.mean.segment(first, rows))
                   .cwiseProduct(inverse_scale_.segment(first, rows))
                   .cwiseMax(-limit)
                   .cwiseMin(limit);
    } else {
      result = values;
    }
  }

  [[nodiscard]] bool enough_entries(const Model<Scalar>& model) const {
    return detail::count(ignored_) < model.channels() && model.channels() - detail::count(excluded_) >= model.rank();
  }

  /// The likeliest frame under the model's variances, given the entries that are not plainly outliers.
  void predict(const Model<Scalar>& model, Step<Scalar>& step) {
    step.support = guess_.gross();
    detail::unite(ignored_, step.support, excluded_);
    if (prediction_.fit(model, values(), excluded_, step)) return;
    step.coefficients.setZero();
    step.low_rank.setZero();
    step.residual.setZero();
  }

  detail::SupportGuess<Scalar> guess_;
  detail::SupportFit<Scalar> fit_;
  detail::SupportFit<Scalar> prediction_;
  detail::BlockFit<Scalar> block_;
  detail::FrameReader<Scalar> reader_;
  Vector<Scalar> inverse_scale_;
  Vector<Scalar> standardized_;
  const Scalar* values_ = nullptr;
  IndexList set_aside_;
  IndexList ignored_;
  IndexList excluded_;
  IndexList scratch_;
  FrameIndex anticipated_fits_ = 0;
  bool determined_ = false;
  bool in_model_units_ = false;  // The mean is 0 and the scale 1, so frames need no conversion.
};

template <class Scalar>
void FrameSplitter<Scalar>::prepare(const Model<Scalar>& model, bool self_scaled) {
  Vector<Scalar> prior = Vector<Scalar>::Zero(model.rank());
  if (model.measured()) {
    prior = (detail::square(model.noise) / model.variances.array().max(1e-300)).min(1e6).template cast<Scalar>();
  }
  fit_.prepare(model, self_scaled ? prior : Vector<Scalar>());
  prediction_.prepare(model, prior.cwiseMax(least_prior));
  guess_.prepare(model, self_scaled);
  in_model_units_ = model.mean.isZero(0) && (model.scale.array() == 1).all();
  block_.clear();
  inverse_scale_ = model.scale.cwiseInverse();
  standardized_.resize(model.channels());
  reader_.prepare(model.channels(), model.threads);
  detail::reserve_channels(model.channels(), ignored_, excluded_, scratch_, set_aside_);
}

template <class Scalar>
bool FrameSplitter<Scalar>::start(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step) {
  load(model, frame);
  const bool anticipated = block_.has(frame.position) && block_.guess(frame.position).ordinary &&
                           block_.guess(frame.position).ignored == ignored_;
  if (anticipated) {
    guess_.set_gross(block_.guess(frame.position).gross);
  } else {
    guess_.find_gross(values(), ignored_);
  }
  guess_.guess(ignored_, step.support);
  detail::unite(ignored_, step.support, excluded_);
  const bool ahead = anticipated && block_.guess(frame.position).excluded == excluded_;
  anticipated_fits_ += ahead ? 1 : 0;
  const bool fitted =
      ahead ? fit_.adopt(model, values(), block_, frame.position, step) : fit_.fit(model, values(), excluded_, step);
  determined_ = fitted && enough_entries(model);
  if (determined_ || step.support == guess_.gross()) return determined_;
  step.support = guess_.gross();
  return refit(model, step);
}

template <class Scalar>
bool FrameSplitter<Scalar>::start_from_support(const Model<Scalar>& model, const Frame<Scalar>& frame,
                                               Step<Scalar>& step) {
  load(model, frame);
  detail::unite(ignored_, step.support, excluded_);
  return determined_ = fit_.fit(model, values(), excluded_, step) && enough_entries(model);
}

template <class Scalar>
bool FrameSplitter<Scalar>::refit(const Model<Scalar>& model, Step<Scalar>& step) {
  detail::unite(ignored_, step.support, excluded_);
  return determined_ = enough_entries(model) && fit_.refit(model, values(), excluded_, step);
}

template <class Scalar>
void FrameSplitter<Scalar>::finish(const Model<Scalar>& model, const Frame<Scalar>& frame, Step<Scalar>& step) {
  step.status = determined_ ? Status::ok : Status::undetermined;
  if (!determined_) predict(model, step);
  double energy = determined_ ? fit_.energy() : prediction_.energy();
  for (const Index i : step.support) energy += detail::square(static_cast<double>(values_[i] - step.low_rank[i]));
  step.score = std::sqrt(energy / detail::real(std::max<Index>(model.channels() - detail::count(ignored_), 1)));

  constexpr Scalar largest = std::numeric_limits<Scalar>::max();
  detail::RowBlocks(model.channels(), model.threads).for_each([&](Index first, Index rows) {
    Eigen::VectorBlock<Vector<Scalar>> fitted = step.low_rank.segment(first, rows);
    if (!in_model_units_) {
      fitted = (model.mean.segment(first, rows) + model.scale.segment(first, rows).cwiseProduct(fitted))
                   .cwiseMax(-largest)
                   .cwiseMin(largest);
    }
    std::copy_n(frame.values.data() + first, rows, &step.cleaned[first]);
    std::fill_n(&step.sparse[first], rows, Scalar{0});
  });
  if (!set_aside_.empty()) {
    detail::subtract(set_aside_, frame.missing, scratch_);
    excluded_ = step.support;
    detail::unite(excluded_, scratch_, step.support);
  }
  detail::subtract(model.unlearned, frame.missing, scratch_);
  for (const Index i : scratch_) step.low_rank[i] = frame.values[i];

  for (const Index i : frame.missing) step.cleaned[i] = step.low_rank[i];
  for (const Index i : step.support) {
    step.cleaned[i] = step.low_rank[i];
    step.sparse[i] = frame.values[i] - step.low_rank[i];
  }
}

template <class Scalar>
void FrameSplitter<Scalar>::anticipate(const Model<Scalar>& model, const MatrixView<Scalar>& frames) {
  block_.clear();
  if (model.rank() < least_block_rank || model.basis.size() * Index{sizeof(Scalar)} < least_block_bytes) return;
  if (frames.cols() < 4 || !guess_.foreseeable()) return;
  const auto describe = [&](Index t, typename detail::BlockFit<Scalar>::Guess& guess) {
    load(model, reader_.read(frames.col(t), nullptr, t));
    guess_.find_gross(values(), ignored_);
    guess_.guess(ignored_, scratch_);
    guess.ignored = ignored_;
    guess.gross = guess_.gross();
    guess.ordinary = guess_.majority().empty();
    detail::unite(ignored_, scratch_, guess.excluded);
  };
  block_.compute(model, fit_.solver(), frames.cols(), describe, [&](Index t, Index first, Index rows, Scalar* target) {
    to_model_units(model, frames.col(t).data(), first, rows, target);
  });
}

}  // namespace reprocs
