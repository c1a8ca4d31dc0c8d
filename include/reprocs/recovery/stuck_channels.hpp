#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <reprocs/core/step.hpp>
#include <reprocs/linalg/index_sets.hpp>

namespace reprocs::detail {

/// Finds channels that keep missing their fit by less than the threshold, as one stuck at a small constant does.
/// Left in, such a channel becomes a direction of its own, and then hides every outlier on it.
template <class Scalar>
class StuckChannels {
 public:
  void prepare(Index channels) {
    if (evidence_.size() != channels) evidence_.setZero(channels);
    reserve_channels(channels, stuck_, scratch_);
    select(
        channels, [this](Index i) { return evidence_[i] >= proven; }, stuck_);
  }

  [[nodiscard]] const IndexList& list() const { return stuck_; }

  /// `spread` is each channel's root mean square under the model, and `scale` is the model's.
  void watch(const Step<Scalar>& step, const Vector<Scalar>& spread, const Vector<Scalar>& scale) {
    if (step.frame % period != 0 || step.status == Status::undetermined) return;
    const Index channels = evidence_.size();
    const Index excluded = count(step.support) + count(step.missing);
    const Scalar apart =
        10 * step.residual.cwiseAbs().sum() / static_cast<Scalar>(std::max<Index>(channels - excluded, 1));
    const Scalar* const residual = step.residual.data();
    const Scalar* const own = spread.data();
    const auto misses = [=](Index i, Scalar error) { return std::abs(error) > apart + own[i] / 4; };

    select(
        channels, [=](Index i) { return misses(i, residual[i]); }, scratch_);
    for (const Index i : stuck_) {
      if (misses(i, scale.size() > 0 ? step.sparse[i] / scale[i] : step.sparse[i])) scratch_.push_back(i);
    }
    if (scratch_.empty() && quiet_) return;
    for (const Index i : scratch_) evidence_[i] = std::min<std::uint8_t>(evidence_[i] + 3, certain + 1);
    evidence_ = evidence_.cwiseMax(1).array() - 1;
    quiet_ = evidence_.maxCoeff() == 0;
    select(
        channels, [this](Index i) { return evidence_[i] >= proven; }, stuck_);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(evidence_);
  }

 private:
  static constexpr FrameIndex period = 8;
  // A miss adds 2 and a fit takes 1 away.
  static constexpr std::uint8_t proven = 8;
  static constexpr std::uint8_t certain = 16;

  Vector<std::uint8_t> evidence_;
  bool quiet_ = false;
  IndexList stuck_;
  IndexList scratch_;
};

}  // namespace reprocs::detail
