#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// The values that a channel has shown, and from them those that a fill may take.
class ChannelRange {
 public:
  [[nodiscard]] double width() const { return high_.value + low_.value; }
  [[nodiscard]] bool empty() const { return width() < 0; }

  void observe(double value) {
    if (empty()) {
      high_.value = value;
      low_.value = -value;
      return;
    }
    if (width() > 0 && value != high_.value && value != -low_.value) two_valued_ = false;
    high_.observe(value);
    low_.observe(-value);
  }

  /// The possible value nearest to `estimate`, for a gap that is `age` rows after the last reading.
  [[nodiscard]] double confine(double estimate, double age) const {
    if (empty()) return estimate;
    if (two_valued_) return estimate + low_.value > high_.value - estimate ? high_.value : -low_.value;
    return std::clamp(estimate, -low_.limit(width(), age), high_.limit(width(), age));
  }

  /// An exact estimate may be anything, so only its rounding error is confined.
  [[nodiscard]] double round_off(double exact) const {
    constexpr double rounding = 1e-4;  // As in fits_exactly().
    const double possible = confine(exact, 0);
    return std::abs(possible - exact) <= rounding * std::max(width(), std::abs(possible)) ? possible : exact;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("high", high_);
    archive("low", low_);
    archive("two_valued", two_valued_);
  }

 private:
  /// The highest reading, or the negative of the lowest.
  struct Extreme {
    double value = -1;
    bool repeated = false;  ///< Readings stop at it, as they do at 100%.
    double records = 0;     ///< The share of recent readings that have set a record.
    double speed = 0;       ///< Its recent rise per reading.

    void observe(double reading) {
      constexpr double rate = 1.0 / 256;
      records += rate * ((reading > value ? 1 : 0) - records);
      speed += rate * (std::max(reading - value, 0.0) - speed);
      if (reading >= value) repeated = reading == value;
      value = std::max(value, reading);
    }

    /// It never crosses zero, so a channel that has kept one sign goes on keeping it.
    [[nodiscard]] double limit(double width, double age) const {
      constexpr double margin = 0.2;       // Of the width: records go on being broken, but not by much.
      constexpr double plain_trend = 0.1;  // Without a trend, the t-th reading is a record once in t times.
      const double trend = records > plain_trend ? 1.5 * std::max(speed, 0.0) * age : 0;
      const double bound = value + std::max(repeated ? 0 : margin * width, trend);
      return value <= 0 ? std::min(bound, 0.0) : bound;
    }

    template <class Archive>
    void serialize(Archive& archive) {
      archive("value", value);
      archive("repeated", repeated);
      archive("records", records);
      archive("speed", speed);
    }
  };

  Extreme high_;
  Extreme low_;
  bool two_valued_ = true;
};

}  // namespace reprocs::detail
