#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>

namespace reprocs::detail {

/// A multiplier of the alert threshold. Alerts that only just pass it are the sign of heavy tails rather than of
/// faults, so they raise it, and it sinks back between them. Outliers that stand well clear leave it alone.
struct TailFactor {
  double value = 1;

  void raise(double step) { value *= step; }
  void relax(double rate) { value = std::max(1.0, value * (1 - rate)); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(value);
  }
};

/// One channel's residual scale, and where it stands between healthy and faulty.
class FaultWatch {
 public:
  /// The number of bad rows running that make a fault.
  static constexpr Index lasting = 8;

  [[nodiscard]] Index since() const { return since_; }
  [[nodiscard]] Index calm_since() const { return calm_since_; }
  [[nodiscard]] bool healthy() const { return !faulty_ && bad_rows_ == 0; }
  [[nodiscard]] TailFactor& tail() { return tail_; }

  /// 0 until the scale is known.
  [[nodiscard]] double sigmas(double residual) const {
    if (samples_ < 16 || residual == 0) return 0;
    const double scale = stillness_ > 0.5 ? std::max(scale_, move_ / 2) : scale_;
    return std::abs(residual) < 1e9 * scale ? std::abs(residual) / scale : 1e9;
  }

  /// Takes an inlier's residual. The mean absolute value is steadier than the root mean square under heavy tails.
  void learn(double value, double residual) {
    constexpr double to_sigma = 1.2533;
    samples_ = std::min(samples_ + 1, 256.0);
    scale_ += (to_sigma * std::abs(residual) - scale_) / samples_;
    stillness_ += ((value == last_inlier_ ? 1 : 0) - stillness_) / std::min(samples_, 64.0);
    last_inlier_ = value;
    settle_move();
  }

  /// Takes an outlier's residual. A counter or a coarse gauge holds one value for long spells, so its inliers have no
  /// scale at all; the size of its usual moves stands in for one.
  void note_move(double residual) {
    if (pending_move_ == 0) pending_move_ = std::abs(residual);
  }

  /// `excess` is the residual over the threshold, or 0 for an inlier. Half is enough to keep a run going.
  std::optional<EventType> advance(double excess, Index row) {
    const bool bad = excess >= (healthy() ? 1 : 0.5);
    if (faulty_) return recover(bad, row);
    if (bad && bad_rows_ == 0) since_ = row;
    bad_rows_ = bad ? bad_rows_ + 1 : 0;
    faulty_ = bad_rows_ == lasting;
    if (faulty_) return EventType::fault_began;
    return excess >= 1 ? std::optional(EventType::outlier) : std::nullopt;
  }

  void accept() {
    faulty_ = false;
    bad_rows_ = calm_rows_ = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(scale_, samples_, stillness_, last_inlier_, move_, pending_move_, tail_, bad_rows_, calm_rows_, since_,
            calm_since_, faulty_);
  }

 private:
  /// Only once the channel is back, so that a fault does not excuse itself.
  void settle_move() {
    if (pending_move_ == 0 || !healthy()) return;
    move_ = move_ == 0 ? pending_move_ : move_ + (std::min(pending_move_, 8 * move_) - move_) / 8;
    pending_move_ = 0;
  }

  /// A stuck sensor is right now and then, so recovery takes longer to believe than failure.
  std::optional<EventType> recover(bool bad, Index row) {
    if (calm_rows_ == 0) calm_since_ = row;
    calm_rows_ = bad ? 0 : calm_rows_ + 1;
    if (calm_rows_ < 2 * lasting) return std::nullopt;
    accept();
    return EventType::fault_ended;
  }

  double scale_ = 0;
  double samples_ = 0;
  double stillness_ = 0;  // The share of inliers that repeat the one before.
  double last_inlier_ = 0;
  double move_ = 0;
  double pending_move_ = 0;
  TailFactor tail_;
  Index bad_rows_ = 0;
  Index calm_rows_ = 0;
  Index since_ = 0;
  Index calm_since_ = 0;
  bool faulty_ = false;
};

}  // namespace reprocs::detail
