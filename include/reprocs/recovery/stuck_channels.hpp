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
    reserve_channels(channels, stuck_, scratch_, kept_);
    if (!lists_channels(stuck_, channels)) stuck_.clear();
  }

  [[nodiscard]] const IndexList& list() const { return stuck_; }

  /// `spread` is each channel's root mean square under the model, `scale` is the model's, and `threshold` is ω.
  void watch(const Step<Scalar>& step, const Vector<Scalar>& spread, const Vector<Scalar>& scale, double threshold) {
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
    kept_.clear();
    for (const Index i : step.support) {
      const Scalar error = step.sparse[i] / scale[i];
      // An outlier of the size that the papers assume is no evidence either way.
      if (static_cast<double>(std::abs(error)) > 1.9 * threshold &&
          !std::binary_search(stuck_.begin(), stuck_.end(), i)) {
        kept_.push_back(i);
      } else if (misses(i, error)) {
        scratch_.push_back(i);
      }
    }
    if (scratch_.empty() && quiet_) return;
    for (const Index i : scratch_) evidence_[i] = std::min<std::uint8_t>(evidence_[i] + 3, certain + 1);
    for (const Index i : kept_) ++evidence_[i];
    evidence_ = evidence_.cwiseMax(1).array() - 1;
    quiet_ = evidence_.maxCoeff() == 0;
    select(
        channels, [this](Index i) { return evidence_[i] >= proven; }, scratch_);
    kept_ = stuck_;
    std::erase_if(kept_, [this](Index i) { return evidence_[i] == 0; });
    unite(kept_, scratch_, stuck_);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("evidence", evidence_);
    archive("stuck", stuck_);
  }

 private:
  static constexpr FrameIndex period = 8;
  // A miss adds 2 and a fit takes 1 away. A stuck channel is released at 0.
  static constexpr std::uint8_t proven = 8;
  static constexpr std::uint8_t certain = 16;

  Vector<std::uint8_t> evidence_;
  bool quiet_ = false;
  IndexList stuck_;
  IndexList scratch_;
  IndexList kept_;
};

}  // namespace reprocs::detail
