#pragma once

#include <limits>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/model/loops.hpp>

namespace reprocs::detail {

/// Finds sensors that repeat one reading for far longer than they ever have.
class Stillness {
 public:
  Stillness() = default;
  explicit Stillness(Index channels)
      : last_(Values::Zero(channels)),
        repeats_(last_),
        since_(last_),
        moves_(last_),
        longest_(last_),
        rest_(Values::Constant(channels, none)) {}

  [[nodiscard]] Index channels() const { return last_.size(); }
  /// The first row that repeated the channel's reading.
  [[nodiscard]] Index since(Index channel) const { return static_cast<Index>(since_[channel]); }

  /// A channel may stay for any time at the value of its longest rest, as an inverter does at 0 all night.
  [[nodiscard]] bool stuck(Index channel) const {
    return repeats_[channel] >= least_repeats + longer * longest_[channel] && moves_[channel] >= least_moves &&
           last_[channel] != rest_[channel];
  }

  /// Of the row last pushed.
  [[nodiscard]] const IndexList& stuck_channels() const { return stuck_; }

  void push(const Evidence& row) {
    // A gap, which reads 0, passes for a repeat, and is then taken back.
    before_gaps_.clear();
    for (const Index i : row.missing) before_gaps_.push_back(std::exchange(last_[i], 0));
    moved_.resize(channels());
    in_runs(channels(), [&](Index i) { moved_[i] = row.values[i] != last_[i] ? 1 : 0; });
    if (!row.frozen) for_each_above(moved_ * repeats_ - longest_, 0, [this](Index i) { set_record(i); });
    in_parts(channels(), [&, counted = row.frozen ? 0.0 : 1.0, number = real(row.row)](const auto& part) {
      part(moves_) += counted * part(moved_);
      part(since_) = part(since_).max(number * (1 - part(repeats_)));
      part(repeats_) = (1 - part(moved_)) * (part(repeats_) + 1);
      part(last_) = part(row.values);
    });
    for (Index k = 0; k < count(row.missing); ++k) {
      --repeats_[at(row.missing, k)];
      last_[at(row.missing, k)] = at(before_gaps_, k);
    }
    stuck_.clear();
    for_each_above((repeats_ - longer * longest_).min(moves_), least_repeats - 1, [this](Index i) {
      if (stuck(i)) stuck_.push_back(i);
    });
  }

  void start_over() {
    repeats_.setZero();
    since_.setZero();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("last", last_);
    archive("repeats", repeats_);
    archive("since", since_);
    archive("moves", moves_);
    archive("longest", longest_);
    archive("rest", rest_);
    const Index size = channels();
    archive.expect(repeats_.size() == size && since_.size() == size && moves_.size() == size &&
                       longest_.size() == size && rest_.size() == size && (since_.abs() < 1e18).all(),
                   "the channels' repeats");
  }

 private:
  static constexpr double none = std::numeric_limits<double>::max();
  static constexpr double least_repeats = 16;
  static constexpr double longer = 8;        // Than the longest rest so far.
  static constexpr double least_moves = 64;  // Until then, too little is known of how the channel rests.

  /// A rest that was announced as a fault raises the record by only a step, so that the next one is announced too.
  void set_record(Index channel) {
    if (stuck(channel)) {
      longest_[channel] = 2 * longest_[channel] + 1;
    } else {
      longest_[channel] = repeats_[channel];
      rest_[channel] = last_[channel];
    }
  }

  Values last_;
  Values repeats_;
  Values since_;
  Values moves_;
  Values longest_;  // The most repeats before a move.
  Values rest_;     // The value then.

  Values moved_;  // Scratch, from here on.
  std::vector<double> before_gaps_;
  IndexList stuck_;
};

}  // namespace reprocs::detail
