#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <reprocs/core/model.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// A frame's likely support, found without a fit. A right guess saves an iteration, and keeping gross entries out of
/// the first fit stops them from cancelling away its digits.
template <class Scalar>
class SupportGuess {
 public:
  void prepare(const Model<Scalar>& model, bool any_size) {
    spread_ = modelled_spreads(model);
    measured_ = model.measured();
    selector_.prepare(model.channels(), model.threads);
    // The papers' updates would be wrecked by a frame this wild.
    const bool guarded = measured_ && model.rank() > 0 && !any_size;
    wildest_ = guarded ? Scalar{1e6F} * spread_.maxCoeff() : std::numeric_limits<Scalar>::max();
    reserve_channels(model.channels(), gross_, majority_, carried_, subtle_, scratch_);
    if (!lists_channels(carried_, model.channels())) carried_.clear();
  }

  /// Each channel's root mean square under the model.
  [[nodiscard]] const Vector<Scalar>& spread() const { return spread_; }

  /// The entries, `ignored` aside, that are too large for any fit.
  [[nodiscard]] const IndexList& gross() const { return gross_; }

  /// `values` is zero at `ignored`.
  void find_gross(const VectorView<Scalar>& values, const IndexList& ignored) {
    gross_.clear();
    majority_.clear();
    if (measured_) select_beyond(values, 0);
    if (measured_ && 2 * count(gross_) <= values.size() - count(ignored)) return;
    majority_ = gross_;
    // The model does not know this frame's size, so go by its own.
    const auto own = static_cast<Scalar>(gross_sigmas * robust_scale<Scalar>(values, count(ignored)));
    if (!(own > wildest_)) select_beyond(values, own);
  }

  /// What the model alone takes for gross, if that is most of the frame; else empty.
  [[nodiscard]] const IndexList& majority() const { return majority_; }

  void set_gross(const IndexList& gross) {
    gross_ = gross;
    majority_.clear();
  }

  /// The gross entries, and those carried over from the last frame.
  void guess(const IndexList& ignored, IndexList& support) {
    const Index usable = spread_.size() - count(ignored);
    support = gross_;
    if (persistence_ < least_persistence || 2 * (count(gross_) + count(carried_)) > usable) return;
    subtract(carried_, ignored, scratch_);
    unite(gross_, scratch_, support);
  }

  /// Whether guesses made now for the coming frames are likely to stand.
  [[nodiscard]] bool foreseeable() const { return persistence_ < least_persistence || persistence_ > 0.99; }

  /// Learns from the support that followed the last guess: its subtler entries are carried over while they persist.
  void remember(const IndexList& support) {
    subtract(support, gross_, subtle_);
    subtract(subtle_, carried_, scratch_);
    const double overlap = subtle_.empty() ? 0 : 1 - real(count(scratch_)) / real(count(subtle_));
    persistence_ = std::max(0.75 * persistence_ + 0.25 * overlap, 0.01);
    carried_.swap(subtle_);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("carried", carried_);
    archive("persistence", persistence_);
  }

 private:
  static constexpr Scalar gross_sigmas = 5;
  static constexpr double least_persistence = 0.4;

  void select_beyond(const VectorView<Scalar>& values, Scalar margin) {
    const Scalar* const value = values.data();
    const Scalar* const spread = spread_.data();
    selector_.select([=](Index i) { return std::abs(value[i]) > margin + gross_sigmas * spread[i]; }, gross_);
  }

  IndexList carried_;
  double persistence_ = 0;
  Vector<Scalar> spread_;
  bool measured_ = false;
  Scalar wildest_ = 0;
  Selector selector_;
  IndexList gross_;
  IndexList majority_;
  IndexList subtle_;
  IndexList scratch_;
};

}  // namespace reprocs::detail
