#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/alarms/event_queue.hpp>
#include <reprocs/monitor/alarms/faults.hpp>
#include <reprocs/monitor/alarms/incidents.hpp>
#include <reprocs/monitor/alarms/score.hpp>
#include <reprocs/monitor/alarms/views.hpp>
#include <reprocs/monitor/model/level_model.hpp>
#include <reprocs/monitor/options.hpp>

namespace reprocs::detail {

/// Holds the long memory, reads the score and the events from it, and decides what it may learn.
/// An incident's rows are learned on trial. A brief incident is then kept, as part of the stream's ordinary life. A
/// longer one is undone, unless it outlasts the patience and so becomes the new normal.
class Watch {
 public:
  Watch() = default;
  Watch(Index channels, const MonitorOptions& options)
      : level_(channels, real(options.memory)),
        views_(channels),
        residuals_(channels),
        misfits_(channels),
        score_(options.sensitivity),
        incidents_(channels),
        faults_(channels, options),
        memory_(real(options.memory)),
        patience_(real(options.patience)),
        delay_(options.hold_spikes ? Faults::lasting : 0) {}

  [[nodiscard]] Index channels() const { return level_.channels(); }
  [[nodiscard]] const Covariance& level() const { return level_.covariance(); }
  [[nodiscard]] double threshold() const { return score_.threshold(); }
  [[nodiscard]] bool trained() const { return experience_ >= least_training; }

  /// Returns the row's score, which is 0 if there is nothing to judge, and appends the events that are due.
  double push(const Evidence& row, std::vector<Event>& due) {
    level_.read(row, faults_.dead(), standard_);
    residuals_.read(standard_);
    const Judgement now{row, standard_, level_.precision(), residuals_, misfits_};
    faults_.push(now, alert(row), events_);
    const bool judged = count(standard_.gaps) < channels();
    if (judged) judge(now);
    if (row.changed) events_.add({EventType::subspace_change, row.row, row.change_began, 0, {}});
    if (!row.frozen && !row.corrupt()) learn(row, judged);
    events_.release(row.row + 1 - delay_, due);
    return judged ? score_.value() : 0;
  }

  void finish(std::vector<Event>& due) { events_.release(std::numeric_limits<Index>::max(), due); }

  void start_over() {
    end_trial(false);
    views_.start_over();
    score_.start_over();
    incidents_.start_over();
    faults_.start_over();
    events_ = {};
  }

  /// It loads over a watch that was made with the saved options.
  template <class Archive>
  void serialize(Archive& archive) {
    archive("level", level_);
    archive("views", views_);
    archive("residuals", residuals_);
    archive("misfits", misfits_);
    archive("score", score_);
    archive("incidents", incidents_);
    archive("faults", faults_);
    archive("events", events_);
    archive("experience", experience_);
    archive("trial_rows", trial_rows_);
    archive("undone", undone_);
    archive("lag", lag_);
    const Index size = channels();
    archive.expect(views_.channels() == size && residuals_.channels() == size && misfits_.channels() == size &&
                       incidents_.channels() == size && faults_.channels() == size && events_.within(size),
                   "the score's channels");
  }

 private:
  static constexpr double least_training = 32;
  /// The scored rows before an incident can open, unless there are to be no more.
  static constexpr double training_rows = 150;
  static constexpr double longest_brief_incident = 250;
  static constexpr double undone_memory = 5;  // In patiences.
  /// A channel whose shift is past this many sigmas may be drifting, and the level would follow it. The shift's own
  /// scale goes on learning, so a channel that merely wanders is soon let back in.
  static constexpr double drifting_shift = 2.65;
  static constexpr Sampling dense_sampling{4000, 0.25};
  static constexpr Sampling wide_sampling{100, 0.125};
  static constexpr Sampling misfit_sampling{100, 0.125};
  static constexpr double lag_share = 0.1;
  static constexpr double longest_lag = 64;
  /// While the score stays high past the patience, the past fades by this many e-folds in each further patience.
  static constexpr double fading = 2;

  [[nodiscard]] bool alert(const Evidence& row) const { return row.frozen ? trained() : experience_ >= training_rows; }

  [[nodiscard]] bool brief() const { return trial_rows_ <= std::min(longest_brief_incident, patience_ / 4); }

  /// The first rows were judged by a poor model, so the scales keep only about the last third of them.
  [[nodiscard]] double learning_rate() const {
    return 1 / (2 + std::min(experience_, training_rows) / 3 + std::max(experience_ - training_rows, 0.0));
  }

  /// Learning is most of a row's cost, and each further row adds less. A wide table's few factors need fewer rows than
  /// a whole covariance.
  [[nodiscard]] double sampled_share() const {
    const Sampling sampling = level().correlation().dense() ? dense_sampling : wide_sampling;
    return sampling.share(experience_);
  }

  void judge(const Judgement& now) {
    score_.read(views_.read(now.row, standard_, level_), faults_.standouts());
    if (!alert(now.row)) return;
    std::optional<Event> turn = incidents_.push(now, views_, score_);
    if (!turn) return;
    events_.add(std::move(*turn));
    if (!incidents_.open()) {
      score_.forget_rise();
      if (!brief()) undone_ += trial_rows_;
      end_trial(brief() && !now.row.frozen);
    } else if (!now.row.frozen) {
      level_.begin_trial();
    }
  }

  /// A mode that recurs may never outlast the patience, so the rows of discarded incidents count too.
  [[nodiscard]] bool out_of_patience() const {
    return trial_rows_ >= patience_ || (!brief() && undone_ >= std::min(2 * patience_, experience_ / 2));
  }

  void end_trial(bool keep) {
    if (!level_.on_trial()) return;
    level_.end_trial(keep);
    if (keep) {
      views_.limit_growth();
    } else {
      views_.unlearn();
    }
    lag_ = longest_lag;
    trial_rows_ = 0;
  }

  void learn(const Evidence& row, bool judged) {
    if (judged && !level_.on_trial()) {
      experience_ = std::min(experience_ + 1, training_rows + memory_);
      score_.learn(learning_rate());
      undone_ *= 1 - 1 / (undone_memory * patience_);
    }
    const double share = sampled_share();
    if (sampled(row.row, share)) learn_channels(row, judged, 1 / share);
    if (!level_.on_trial()) adopt_when_due();
    if (!judged || !incidents_.open()) return;
    if (!level_.on_trial()) return fade();
    ++trial_rows_;
    if (!out_of_patience()) return;
    views_.unlearn();  // The new rows' shifts were measured from a level that has now moved.
    end_trial(true);
    faults_.accept_all();
  }

  /// The others leave over half of its variance, so what looks wrong in it may be a burst or a switch of its own.
  [[nodiscard]] bool has_own_life(Index channel) const {
    return standard_.judged[channel] > 0 && level_.precision().diagonal()[channel] < 2;
  }

  /// Gaps, outliers, drifts and open faults are not learned, but for those of a channel with a life of its own, and for
  /// faults that are, or may become, the new normal.
  void sort_channels(const Evidence& row, bool judged) {
    faulty_.clear();
    accepted_.clear();
    for (const Fault& fault : faults_.list()) {
      if (fault.suspected()) continue;
      const bool switched = has_own_life(fault.channel) && !row.flagged(fault.channel);
      const bool learned = !fault.stuck && (fault.accepted || (level_.on_trial() && (switched || !brief())));
      (learned ? accepted_ : faulty_).push_back(fault.channel);
    }
    distrusted_ = row.missing;
    distrusted_.insert(distrusted_.end(), faulty_.begin(), faulty_.end());
    for (const Index channel : row.outliers) {
      if (has_own_life(channel) || std::binary_search(accepted_.begin(), accepted_.end(), channel)) continue;
      distrusted_.push_back(channel);
    }
    if (judged && alert(row) && !incidents_.open()) {
      for_each_above(views_.shift_sigmas().abs(), drifting_shift, [this](Index i) { distrusted_.push_back(i); });
    }
    std::sort(distrusted_.begin(), distrusted_.end());
    distrusted_.erase(std::unique(distrusted_.begin(), distrusted_.end()), distrusted_.end());
  }

  /// The row stands for this many `rows`.
  void learn_channels(const Evidence& row, bool judged, double rows) {
    sort_channels(row, judged);
    if (sampled(row.row, misfit_sampling.share(experience_))) misfits_.learn(row, faulty_);
    if (judged && !level_.on_trial()) residuals_.learn(standard_, distrusted_, rows * learning_rate());
    if (judged) views_.learn(standard_, rows * learning_rate());
    level_.learn(row, standard_, distrusted_, rows);
  }

  /// Rows are judged by a slightly older past, or a rise that comes gradually would become ordinary on its way up.
  void adopt_when_due() {
    if (++lag_ < std::min(lag_share * experience_, longest_lag)) return;
    level_.adopt();
    views_.adopt();
    lag_ = 0;
  }

  void fade() {
    if (score_.value() <= score_.threshold()) return;
    const double kept = patience_ / (patience_ + fading);
    level_.forget(kept);
    experience_ = std::max(kept * experience_, training_rows);
  }

  LevelModel level_;
  Views views_;
  ResidualScale residuals_;
  MisfitScale misfits_;
  Score score_;
  Incidents incidents_;
  Faults faults_;
  EventQueue events_;
  double memory_ = 1;
  double patience_ = 1;
  Index delay_ = 0;
  double experience_ = 0;  // The rows that the scales stand on.
  double trial_rows_ = 0;
  double undone_ = 0;  // The recent rows of incidents that were not kept.
  double lag_ = 0;     // The rows learned since the last were adopted.

  StandardRow standard_;  // Scratch, from here on.
  IndexList faulty_;
  IndexList accepted_;
  IndexList distrusted_;
};

}  // namespace reprocs::detail
