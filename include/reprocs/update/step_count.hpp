#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs::detail {

inline constexpr Index max_steps = 1'000'000;

/// Counts an update's steps up to K. With no K given, it stops once a step no longer gains (ReProCS, section VIII-A).
class StepCount {
 public:
  void restart() { *this = {}; }

  [[nodiscard]] Index taken() const { return taken_; }

  /// `movement` is the angle by which the step turned the basis. Returns whether the step was the last.
  bool finish_step(const std::optional<Index>& steps, double movement) {
    // A jump means that the subspace has changed again. To stop now would leave that change in the noise floor.
    if (taken_ > 0 && movement > std::max({4 * last_movement_, 4 * earlier_movement_, 100 * settled_movement}))
      restart();
    ++taken_;
    const bool stalled = taken_ >= 4 && movement > 0.9 * earlier_movement_;
    earlier_movement_ = std::exchange(last_movement_, movement);
    if (steps) return taken_ >= *steps;
    return taken_ >= automatic_limit || stalled || (taken_ >= 2 && movement < settled_movement);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("taken", taken_);
    archive("last_movement", last_movement_);
    archive("earlier_movement", earlier_movement_);
    archive.expect(taken_ >= 0 && taken_ <= max_steps, "the count of steps");
  }

 private:
  static constexpr Index automatic_limit = 12;
  static constexpr double settled_movement = 1e-6;

  Index taken_ = 0;
  double last_movement_ = 0;
  double earlier_movement_ = 0;  // Two steps back: one window's outliers can hide a step's gain.
};

}  // namespace reprocs::detail
