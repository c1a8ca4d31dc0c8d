#pragma once

#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include <reprocs/core/types.hpp>

namespace reprocs {

/// What a basis leaves unexplained, in model units.
struct Remainder {
  double noise = 0;  ///< Standard deviation of one entry.
  double peak = 0;   ///< The largest variance in any one direction.
};

/// What a tracker knows: frame = mean + scale * (basis * coefficients + noise) + outliers.
///
/// Everything but `mean` and `scale` is in *model units*, (frame - mean) / scale. A tracker takes an empty mean for
/// zeros and an empty scale for ones, so the policies always find both.
template <class Scalar>
struct Model {
  Matrix<Scalar> basis;      ///< P: channels by rank, orthonormal.
  Vector<double> variances;  ///< Mean square of each coefficient. Empty until measured.
  Vector<Scalar> mean;
  Vector<Scalar> scale;          ///< Each channel's unit. The adaptive policies make it the channel's noise.
  IndexList unlearned;           ///< Channels seen too rarely to be modelled. They pass through unjudged.
  double noise = 0;              ///< Remainder::noise.
  double residual_peak = 0;      ///< Remainder::peak.
  double weakest_variance = 0;   ///< λ⁻.
  double entry_error = 0;        ///< What an error in the basis may add to one entry, without making it an outlier.
  double noise_correlation = 0;  ///< Between a residual and the same channel's in the next frame.
  double smallest_outlier = 0;   ///< x_min in the training frames; 0 if they had none.
  bool rank_capped = false;      ///< The data hold directions that the cap on the rank keeps out.

  int threads = 1;  ///< How many the policies may use. The tracker sets it, and it is not saved.

  [[nodiscard]] Index channels() const { return basis.rows(); }
  [[nodiscard]] Index rank() const { return basis.cols(); }
  [[nodiscard]] bool measured() const { return variances.size() == rank(); }

  /// λ⁺.
  [[nodiscard]] double strongest_variance() const { return variances.size() > 0 ? variances.maxCoeff() : 0; }

  /// Takes orthonormal `directions`, and derives the figures that the other policies' thresholds rest on.
  /// Without a `remainder` the last one stands. ReProCS gives `weakest`, since it keeps the λ⁻ of its training frames.
  void set_subspace(Matrix<Scalar> directions, Vector<double> their_variances,
                    const std::optional<Remainder>& remainder = {}, std::optional<double> weakest = {}) {
    basis = std::move(directions);
    variances = std::move(their_variances);
    if (remainder) noise = remainder->noise;
    if (remainder) residual_peak = remainder->peak;
    if (rank() > 0) weakest_variance = weakest.value_or(variances.minCoeff());
    // An update that learns from inliers alone would never mend a channel whose error got it flagged.
    entry_error = std::sqrt(weakest_variance / detail::real(channels())) / 4;
  }

  void complete_units() {
    if (mean.size() == 0) mean.setZero(channels());
    if (scale.size() == 0) scale.setOnes(channels());
  }

  /// The first part whose size does not suit the basis; empty if there is none.
  [[nodiscard]] std::string_view flaw() const {
    if (rank() > channels() || (!measured() && variances.size() > 0)) return "the model's rank";
    if (mean.size() != 0 && mean.size() != channels()) return "the model's mean";
    if (scale.size() != 0 && scale.size() != channels()) return "the model's scale";
    return detail::lists_channels(unlearned, channels()) ? "" : "the model's unlearned channels";
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("basis", basis);
    archive("variances", variances);
    archive("mean", mean);
    archive("scale", scale);
    archive("unlearned", unlearned);
    archive("noise", noise);
    archive("residual_peak", residual_peak);
    archive("weakest_variance", weakest_variance);
    archive("entry_error", entry_error);
    archive("noise_correlation", noise_correlation);
    archive("smallest_outlier", smallest_outlier);
    archive("rank_capped", rank_capped);
    archive.expect(flaw().empty(), flaw());
  }
};

}  // namespace reprocs
