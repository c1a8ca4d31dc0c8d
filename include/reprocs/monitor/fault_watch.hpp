#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>

namespace reprocs::detail {

/// One channel's residual scale, and where it stands between healthy and faulty.
class FaultWatch {
 public:
  /// The number of bad rows running that make a fault.
  static constexpr Index lasting = 8;

  [[nodiscard]] Index since() const { return since_; }
  [[nodiscard]] Index calm_since() const { return calm_since_; }
  [[nodiscard]] bool healthy() const { return !faulty_ && bad_rows_ == 0; }

  /// 0 until the scale is known.
  [[nodiscard]] double sigmas(double residual) const {
    if (samples_ < first_samples || residual == 0) return 0;
    const double usual = healthy() ? scale() : run_scale_;
    return std::abs(residual) < 1e9 * usual ? std::abs(residual) / usual : 1e9;
  }

  void learn_inlier(double value, double residual) {
    const double squared = square(residual);
    add_square(samples_ < first_samples ? squared : std::min(squared, 16 * variance_));
    // The clipped variance ignores a passing disturbance, but alone would take too long to wake from a flat spell.
    recent_ += (std::abs(residual) - recent_) / 32;
    variance_ = std::max(variance_, square(recent_ / 30));
    stillness_ += ((value == last_inlier_ ? 1 : 0) - stillness_) / std::min(samples_, 64.0);
    last_inlier_ = value;
    settle_move();
  }

  /// Outliers near the threshold are the channel's heavy tail, and belong in its scale. Those far beyond do not.
  /// A counter or a coarse gauge holds one value for long spells, so its inliers have no scale at all; the size of its
  /// larger moves stands in for one.
  void learn_outlier(double residual) {
    if (!faulty_ && square(residual) < square(40) * variance_) add_square(square(residual));
    if (pending_move_ == 0) pending_move_ = std::abs(residual);
  }

  /// `excess` is the residual over the threshold, or 0 for an inlier. Half is enough to keep a run going.
  std::optional<EventType> advance(double excess, Index row) {
    const bool bad = excess >= (healthy() ? 1 : 0.5);
    if (faulty_) return recover(bad, row);
    if (bad && bad_rows_ == 0) {
      since_ = row;
      run_scale_ = scale();
    }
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
    archive("variance", variance_);
    archive("recent", recent_);
    archive("samples", samples_);
    archive("stillness", stillness_);
    archive("last_inlier", last_inlier_);
    archive("move", move_);
    archive("pending_move", pending_move_);
    archive("run_scale", run_scale_);
    archive("bad_rows", bad_rows_);
    archive("calm_rows", calm_rows_);
    archive("since", since_);
    archive("calm_since", calm_since_);
    archive("faulty", faulty_);
  }

 private:
  static constexpr double first_samples = 16;

  [[nodiscard]] double scale() const { return std::max({std::sqrt(variance_), recent_, stillness_ > 0.5 ? move_ : 0}); }

  void add_square(double squared) {
    samples_ = std::min(samples_ + 1, 1024.0);
    variance_ += (squared - variance_) / samples_;
  }

  /// Only once the channel is back.
  void settle_move() {
    if (pending_move_ == 0 || !healthy()) return;
    const double step = std::min(pending_move_, 8 * move_) - move_;
    move_ = move_ == 0 ? pending_move_ : move_ + step / (step > 0 ? 4 : 32);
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

  double variance_ = 0;
  double recent_ = 0;
  double samples_ = 0;
  double stillness_ = 0;  // The share of inliers that repeat the one before.
  double last_inlier_ = 0;
  double move_ = 0;
  double pending_move_ = 0;
  double run_scale_ = 0;  // The scale when the present run began, so that a fault does not excuse itself.
  Index bad_rows_ = 0;
  Index calm_rows_ = 0;
  Index since_ = 0;
  Index calm_since_ = 0;
  bool faulty_ = false;
};

}  // namespace reprocs::detail
