#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>
#include <reprocs/monitor/summary.hpp>

namespace reprocs::detail {

/// The worst incidents and the highest peaks of the score, in bounded memory.
class IncidentLog {
 public:
  void add_score(Index row, double score) {
    if (row - last_high_ > pause) peaks_ = with_peak(std::move(peaks_), std::exchange(peak_, {}));
    if (score > peak_.score) peak_ = {row, score};
    // A peak lasts while scores keep reaching half way to it from 1, which is an ordinary row's.
    if (peak_.row == row || (peak_.score > least_lasting_peak && score >= (1 + peak_.score) / 2)) last_high_ = row;
    raise_peak({row, score});
  }

  void begin(const Event& event) {
    open_ = Incident{.began = event.began, .peak_row = event.row, .peak = event.score, .channels = event.channels};
    if (peak_.row >= event.began) raise_peak(peak_);  // The event comes some rows after the start.
  }

  void end(const Event& event) {
    if (!open_) return;
    open_->ended = event.began;
    if (open_->peak_row > event.row) {  // The event was held for some rows, and one of them scored higher.
      open_->peak_row = earlier_peak_.row;
      open_->peak = earlier_peak_.score;
    }
    open_->peak = std::max(open_->peak, event.score);
    if (!event.channels.empty()) open_->channels = event.channels;
    ended_.push_back(*std::exchange(open_, std::nullopt));
    const auto lower = [](const Incident& left, const Incident& right) { return left.peak < right.peak; };
    if (ended_.size() > most_incidents) ended_.erase(std::min_element(ended_.begin(), ended_.end(), lower));
  }

  void drop_open() { open_.reset(); }

  /// An open incident stays.
  void forget_the_past() {
    ended_.clear();
    peaks_.clear();
    peak_ = {};
  }

  [[nodiscard]] std::vector<Incident> incidents() const {
    std::vector<Incident> all = ended_;
    if (open_) all.push_back(*open_);
    return all;
  }

  [[nodiscard]] std::vector<ScoredRow> peaks() const { return with_peak(peaks_, peak_); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("ended", ended_);
    archive("open", open_);
    archive("peaks", peaks_);
    archive("peak", peak_);
    archive("earlier_peak", earlier_peak_);
    archive("last_high", last_high_);
    archive.expect(is_count(last_high_), "the score's peaks");
  }

 private:
  static constexpr std::size_t most_incidents = 100;
  static constexpr std::size_t most_peaks = 10;
  static constexpr Index pause = 16;               // Rows of lower scores that part two peaks.
  static constexpr double least_lasting_peak = 2;  // Half way to a lower one, ordinary rows would keep it going.

  void raise_peak(const ScoredRow& scored) {
    if (!open_ || scored.score <= open_->peak) return;
    if (scored.row - open_->peak_row > pause) earlier_peak_ = {open_->peak_row, open_->peak};
    open_->peak = scored.score;
    open_->peak_row = scored.row;
  }

  static std::vector<ScoredRow> with_peak(std::vector<ScoredRow> peaks, const ScoredRow& peak) {
    if (peak.score <= 0) return peaks;
    const auto higher = [&peak](const ScoredRow& each) { return each.score >= peak.score; };
    peaks.insert(std::partition_point(peaks.begin(), peaks.end(), higher), peak);
    peaks.resize(std::min(peaks.size(), most_peaks));
    return peaks;
  }

  std::vector<Incident> ended_;
  std::optional<Incident> open_;
  std::vector<ScoredRow> peaks_;
  ScoredRow peak_;          // The one in progress.
  ScoredRow earlier_peak_;  // The open incident's, before its present one.
  Index last_high_ = 0;
};

}  // namespace reprocs::detail
