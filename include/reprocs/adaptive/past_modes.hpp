#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <reprocs/adaptive/fit_model.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/noise_edge.hpp>

namespace reprocs::detail {

/// The models that changes have replaced, joined into one. A stream that comes back to them takes turns among modes,
/// and is then given a model that spans them all, so that the next switch costs nothing.
template <class Scalar>
class PastModes {
 public:
  /// `fresh` was fitted to `frames` frames, to replace `outgoing`. If it is a mode seen before, this widens it, and
  /// returns for how many frames the stream had been away.
  std::optional<FrameIndex> exchange(const Model<Scalar>& outgoing, Model<Scalar>& fresh, Index frames, FrameIndex now,
                                     Index max_rank) {
    const double allowed = real(fresh.channels()) * square(wander(fresh.noise_correlation));
    const bool known = past_ && past_->channels() == fresh.channels();
    const bool returned = known && uncovered(fresh, *past_) < std::min(allowed, uncovered(fresh, outgoing) / 2);
    const Vector<Scalar> scale = fresh.scale.cwiseMax(outgoing.scale * static_cast<Scalar>(outgoing.noise));
    const FrameIndex away = now - std::exchange(left_at_, now);
    past_ = known ? joined(*past_, outgoing, scale, frames, max_rank) : outgoing;
    if (!in_range(*past_)) past_.reset();
    if (!returned || !past_) return std::nullopt;
    Model<Scalar> all = joined(*past_, fresh, scale, frames, max_rank);
    if (!in_range(all) || uncovered(fresh, all) > allowed) return std::nullopt;  // The cap leaves no room for them all.
    fresh = std::move(all);
    past_.reset();
    return away;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("past", past_);
    archive("left_at", left_at_);
    archive.expect(!past_ || (past_->measured() && past_->mean.size() == past_->channels() &&
                              past_->scale.size() == past_->channels()),
                   "the past modes");
    archive.expect(left_at_ >= 0, "the past modes");
  }

 private:
  /// A model's directions, each as long as its standard deviation, then the way from `origin` to its mean.
  static Matrix<Scalar> extent(const Model<Scalar>& model, const Vector<Scalar>& origin, const Vector<Scalar>& unit) {
    Matrix<Scalar> columns(model.channels(), model.rank() + 1);
    columns.leftCols(model.rank()) = model.scale.asDiagonal() * scaled_basis(model);
    columns.col(model.rank()) = model.mean - origin;
    return (columns.array().colwise() / unit.array()).max(-largest_safe<Scalar>).min(largest_safe<Scalar>);
  }

  /// The variance of `model`'s frames that `other` cannot fit, in `model`'s units.
  static double uncovered(const Model<Scalar>& model, const Model<Scalar>& other) {
    Matrix<Scalar> span = extent(other, other.mean, model.scale).leftCols(other.rank());
    orthonormalize(span, model.threads);
    Matrix<Scalar> left = extent(model, other.mean, model.scale);
    project_out<Scalar>(span, left, model.threads);
    return widened(left).squaredNorm();
  }

  /// A model of frames that come from either as often.
  static Model<Scalar> joined(const Model<Scalar>& earlier, Model<Scalar> model, const Vector<Scalar>& scale,
                              Index frames, Index max_rank) {
    const Vector<Scalar> mean = earlier.mean / 2 + model.mean / 2;
    Matrix<Scalar> both(model.channels(), earlier.rank() + model.rank() + 2);
    both << extent(earlier, mean, scale), extent(model, mean, scale);
    const Index wanted = std::min(max_rank, identifiable_rank(model.channels()));
    Directions<Scalar> found =
        principal_directions<Scalar>(both, {.wanted = wanted, .max_iterations = 2, .threads = model.threads});
    found.variances *= real(both.cols()) / 2;
    const double rounding = square(10 * rounding_noise<Scalar>) * found.variances.sum();
    found.keep(found.count_above(std::max(above_noise(1, model.channels(), frames), rounding)));
    model.mean = mean;
    model.scale = scale;
    model.set_subspace(std::move(found.basis), std::move(found.variances));
    model.entry_error = 0;
    return model;
  }

  std::optional<Model<Scalar>> past_;
  FrameIndex left_at_ = 0;
};

}  // namespace reprocs::detail
