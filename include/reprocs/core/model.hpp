#pragma once

#include <string_view>

#include <reprocs/core/types.hpp>

namespace reprocs {

/// What a tracker knows: frame = mean + scale * (basis * coefficients + noise) + outliers.
///
/// Everything but `mean` and `scale` is in *model units*, (frame - mean) / scale. The papers' trackers leave those two
/// empty, so their model units are the input's.
template <class Scalar>
struct Model {
  Matrix<Scalar> basis;      ///< P: channels by rank, orthonormal.
  Vector<double> variances;  ///< Mean square of each coefficient. Empty until measured.
  Vector<Scalar> mean;
  Vector<Scalar> scale;         ///< Each channel's noise.
  IndexList unlearned;          ///< Channels seen too rarely to be modelled. They pass through unjudged.
  double noise = 0;             ///< Standard deviation of one entry's residual.
  double residual_peak = 0;     ///< The largest variance that the basis left unexplained in any one direction.
  double weakest_variance = 0;  ///< λ⁻.
  double smallest_outlier = 0;  ///< x_min in the training frames; 0 if they had none.
  bool rank_capped = false;     ///< The data hold directions that the cap on the rank keeps out.

  int threads = 1;  ///< How many the policies may use. The tracker sets it, and it is not saved.

  [[nodiscard]] Index channels() const { return basis.rows(); }
  [[nodiscard]] Index rank() const { return basis.cols(); }
  [[nodiscard]] bool standardized() const { return scale.size() > 0; }
  [[nodiscard]] bool measured() const { return variances.size() == rank(); }

  /// λ⁺.
  [[nodiscard]] double strongest_variance() const { return variances.size() > 0 ? variances.maxCoeff() : 0; }

  /// The first part whose size does not suit the basis; empty if there is none.
  [[nodiscard]] std::string_view flaw() const {
    if (rank() > channels() || (!measured() && variances.size() > 0)) return "the model's rank";
    if (mean.size() != 0 && mean.size() != channels()) return "the model's mean";
    if (standardized() && (scale.size() != channels() || mean.size() != channels())) return "the model's scale";
    return detail::lists_channels(unlearned, channels()) ? "" : "the model's unlearned channels";
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(basis, variances, mean, scale, unlearned, noise, residual_peak, weakest_variance, smallest_outlier,
            rank_capped);
    archive.expect(flaw().empty(), flaw());
  }
};

}  // namespace reprocs
