#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/alarms/judgement.hpp>
#include <reprocs/monitor/alarms/score.hpp>
#include <reprocs/monitor/alarms/views.hpp>
#include <reprocs/monitor/event.hpp>

namespace reprocs::detail {

/// Each channel's part in an incident, and its worst reading.
class Blame {
 public:
  Blame() = default;
  explicit Blame(Index channels)
      : total_(Values::Zero(channels)), sigmas_(total_), values_(total_), expected_(total_) {}

  [[nodiscard]] Index channels() const { return total_.size(); }

  void clear() {
    total_.setZero();
    sigmas_.setZero();
  }

  /// A reading is shown beside the prediction that it is furthest from: the other channels', or its own last value's.
  void add(const Judgement& now, const Views& views) {
    total_ += now.residuals.sigmas().square() + views.shift_sigmas().square() + views.innovation_sigmas().square();
    const auto worse = views.innovation_sigmas().abs().max(now.residuals.sigmas().abs()) - sigmas_;
    for_each_above(worse, 0, [&](Index i) {
      const double jump = std::abs(views.innovation_sigmas()[i]);
      const double residual = std::abs(now.residuals.sigmas()[i]);
      const bool jumped = jump > residual && !now.row.flagged(i);
      const Reading reading = jumped ? now.beside(i, now.standard.values[i] - views.innovation(i)) : now.reading(i);
      sigmas_[i] = std::min(std::max(jump, residual), most_sigmas);
      values_[i] = reading.value;
      expected_[i] = reading.expected;
    });
  }

  [[nodiscard]] std::vector<Reading> culprits() const {
    constexpr double least_share_of_worst = 0.1;
    const double least = least_share_of_worst * total_.maxCoeff();
    const double sum = total_.sum();
    std::vector<Reading> readings;
    for (Index i = 0; i < channels(); ++i) {
      if (total_[i] > least) readings.push_back({i, values_[i], expected_[i], sigmas_[i], total_[i] / sum});
    }
    return readings;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("total", total_);
    archive("sigmas", sigmas_);
    archive("values", values_);
    archive("expected", expected_);
    archive.expect(sigmas_.size() == channels() && values_.size() == channels() && expected_.size() == channels(),
                   "an incident's channels");
  }

 private:
  Values total_;
  Values sigmas_;
  Values values_;
  Values expected_;
};

/// Opens an incident when the score's excess over its threshold adds up (Page's CUSUM), so that a large rise takes a
/// few rows and a slight one many. Closes it when the score has stayed under the threshold.
class Incidents {
 public:
  Incidents() = default;
  explicit Incidents(Index channels) : blame_(channels) {}

  [[nodiscard]] Index channels() const { return blame_.channels(); }
  [[nodiscard]] bool open() const { return open_; }

  std::optional<Event> push(const Judgement& now, const Views& views, const Score& score) {
    const double excess = score.excess();
    if (!open_ && evidence_ == 0) {
      if (excess <= 0) return std::nullopt;
      blame_.clear();
      peak_ = 0;
      since_ = now.row.row;
    }
    if (excess > 0) blame_.add(now, views);
    peak_ = std::max(peak_, score.value());
    const bool high = excess > 0 && score.value() > score.threshold();
    if (open_) {
      if (calm_rows_ == 0) since_ = now.row.row;
      calm_rows_ = high && score.own_excess() > 0 ? 0 : calm_rows_ + 1;
      if (calm_rows_ < rows_to_close) return std::nullopt;
    } else {
      evidence_ = std::max(evidence_ + evidence_of(excess, views), 0.0);
      if (evidence_ < evidence_to_open || !high) return std::nullopt;
    }
    const bool opens = !open_;
    start_over();
    open_ = opens;
    const EventType type = opens ? EventType::incident_began : EventType::incident_ended;
    return Event{type, now.row.row, since_, 0, blame_.culprits(), opens ? score.value() : peak_};
  }

  void start_over() {
    open_ = false;
    evidence_ = 0;
    calm_rows_ = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("open", open_);
    archive("evidence", evidence_);
    archive("calm_rows", calm_rows_);
    archive("since", since_);
    archive("peak", peak_);
    archive("blame", blame_);
    archive.expect(calm_rows_ >= 0 && calm_rows_ < rows_to_close, "an incident");
  }

 private:
  static constexpr double evidence_to_open = 4.5;
  static constexpr Index rows_to_close = 30;
  static constexpr double jump_sigmas = 8;
  static constexpr double most_excess = 1.8;

  /// A lone spike disturbs two rows, its own and the next, and is no incident. A row counts once for each channel that
  /// jumps in it, so that a few at once can be.
  static double evidence_of(double excess, const Views& views) {
    if (excess <= 0) return excess;
    const Index jumps = (views.innovation_sigmas().abs() > jump_sigmas).count();
    return std::min(excess, most_excess) * real(std::max<Index>(jumps, 1));
  }

  bool open_ = false;
  double evidence_ = 0;
  Index calm_rows_ = 0;
  Index since_ = 0;  // The first row of the evidence, or of the calm.
  double peak_ = 0;
  Blame blame_;
};

}  // namespace reprocs::detail
