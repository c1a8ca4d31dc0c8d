#pragma once

#include <algorithm>
#include <optional>

#include <reprocs/adaptive/cold_start.hpp>
#include <reprocs/adaptive/refit.hpp>
#include <reprocs/adaptive/residual_scale.hpp>
#include <reprocs/adaptive/self_scaled_recovery.hpp>
#include <reprocs/tracker.hpp>

namespace reprocs {

struct AdaptiveOptions {
  /// An outlier lies 5 / sensitivity standard deviations from its fit. In Gaussian noise, 1 falsely flags about one
  /// entry in a million, and 2 about one in 80.
  double sensitivity = 1;
  std::optional<Index> memory{};  ///< The frames that the model averages over. By default it adapts to the stream.
  Index max_rank = 64;            ///< Above 64, the warm-up grows to 3 frames per direction.
  Index patience = 1000;          ///< Frames after which a lasting outlier becomes its channel's new normal.
  int threads = 1;
  FrameIndex first_frame = 0;
};

/// The tracker with nothing to tune. It learns the mean, the rank and each channel's noise from the stream itself.
template <class Scalar>
class Adaptive : public Tracker<SelfScaledRecovery<Scalar>, ResidualScale<Scalar>, Refit<Scalar>, ColdStart<Scalar>> {
  using Base = Tracker<SelfScaledRecovery<Scalar>, ResidualScale<Scalar>, Refit<Scalar>, ColdStart<Scalar>>;

 public:
  using Options = AdaptiveOptions;

  Adaptive() = default;

  explicit Adaptive(Index channels, const Options& options = {})
      : Base(channels, ColdStart<Scalar>({history_for(options), options.max_rank}),
             {.window = window_length,
              .history = history_for(options),
              .first_frame = options.first_frame,
              .threads = options.threads},
             SelfScaledRecovery<Scalar>(SelfScaledOptions{detail::sigmas_for(options.sensitivity)}), {},
             Refit<Scalar>({options.memory, options.max_rank, options.patience})) {}

 private:
  static constexpr Index window_length = 25;

  static Index history_for(const Options& options) {
    detail::require_between("max_rank", options.max_rank, 0, detail::highest_fitted_rank);
    return std::max<Index>(200, 3 * options.max_rank + 8);
  }
};

}  // namespace reprocs
