#pragma once

#include <algorithm>
#include <vector>

#include <reprocs/adaptive/channel_table.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// How much each frame counts in a robust fit, by the size of its residuals.
///
/// One that fits worse than most is judged by its own scale. One that fits far worse belongs to another subspace, such
/// as the one before the change, and is left out. One with next to no noise, as at night in a solar plant, is fitted,
/// but says nothing of how large an outlier is.
template <class Scalar>
class FrameWeights {
 public:
  explicit FrameWeights(Index frames) : used_(Vector<Scalar>::Ones(frames)), weights_(used_) {}

  [[nodiscard]] const Vector<Scalar>& used() const { return used_; }        ///< 1 or 0.
  [[nodiscard]] const Vector<Scalar>& weights() const { return weights_; }  ///< In the channels' noise.
  [[nodiscard]] Index count_used() const { return (used_.array() > 0).count(); }
  [[nodiscard]] Index count_weighted() const { return (weights_.array() > 0).count(); }

  /// From the residuals in table.work(), which `inverse_noise` puts in noise units.
  void weigh(ChannelTable<Scalar>& table, const Vector<Scalar>& inverse_noise, const std::vector<IndexList>& excluded,
             Index rank, bool exact) {
    if (table.size() < rank + least_spare_channels) return;
    const Vector<Scalar> scales = own_scales(table, inverse_noise);
    Vector<Scalar> sorted = scales;
    const auto quartile = sorted.begin() + 3 * sorted.size() / 4;
    std::nth_element(sorted.begin(), quartile, sorted.end());
    const Scalar quiet = exact ? 0 : *quartile / quiet_factor;
    const auto first_loud = std::partition(sorted.begin(), sorted.end(), [=](Scalar scale) { return scale < quiet; });
    const Scalar typical = std::max(median_in_place(&*first_loud, sorted.end() - first_loud), exact ? Scalar{1} : 0);
    const bool precise = table.size() >= rank + precise_spare_channels;
    for (Index t = 0; t < scales.size(); ++t) {
      const bool undetermined = count(at(excluded, t)) + rank >= table.size();
      const bool foreign = precise && scales[t] > foreign_factor * typical;
      used_[t] = undetermined || foreign ? 0 : 1;
      weights_[t] = scales[t] < quiet ? 0 : precise && scales[t] > typical ? used_[t] * typical / scales[t] : used_[t];
    }
    if (5 * count_weighted() < scales.size()) *this = FrameWeights(scales.size());
  }

 private:
  static constexpr Index sample = 256;
  static constexpr Index least_spare_channels = 3;
  static constexpr Index precise_spare_channels = 12;  // Enough for a frame's scale to be more than a hint.
  static constexpr Scalar quiet_factor = 8;
  static constexpr Scalar foreign_factor = 12;

  static Vector<Scalar> own_scales(ChannelTable<Scalar>& table, const Vector<Scalar>& inverse_noise) {
    const IndexList channels = evenly_chosen(all_channels(table.size()), sample);
    Matrix<Scalar> sampled(count(channels), table.frames());
    for (Index k = 0; k < sampled.rows(); ++k) {
      const Index i = at(channels, k);
      sampled.row(k) = table.work().col(i).transpose() * (table.channel(i).constant ? 0 : inverse_noise[i]);
    }
    Vector<Scalar> scales(table.frames());
    for (Index t = 0; t < scales.size(); ++t) {
      scales[t] = static_cast<Scalar>(robust_scale<Scalar>(sampled.col(t), (sampled.col(t).array() == 0).count()));
    }
    return scales;
  }

  Vector<Scalar> used_;
  Vector<Scalar> weights_;
};

}  // namespace reprocs::detail
