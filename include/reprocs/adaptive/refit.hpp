#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <reprocs/adaptive/channel_watch.hpp>
#include <reprocs/adaptive/cold_fit.hpp>
#include <reprocs/adaptive/rank_keeper.hpp>
#include <reprocs/adaptive/relearn_channels.hpp>
#include <reprocs/adaptive/robust_fit.hpp>
#include <reprocs/adaptive/running_regression.hpp>
#include <reprocs/core/policies.hpp>

namespace reprocs {

struct RefitOptions {
  std::optional<Index> memory{};  ///< The frames that the model averages over at rest. By default it adapts.
  Index max_rank = 64;
  Index patience = 1000;  ///< Frames after which a lasting outlier becomes its channel's new normal.

  void validate() const {
    detail::require_between("memory", memory, 10, 1'000'000'000);
    detail::require_between("max_rank", max_rank, 0, detail::highest_fitted_rank);
    detail::require_between("patience", patience, 50, 1'000'000'000);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("memory", memory);
    archive("max_rank", max_rank);
    archive("patience", patience);
    validate();
  }
};

/// The adaptive tracker's update. After a change it refits the whole model to the frames since, once as soon as there
/// are enough and once more when the history is nearly full. At rest it only accumulates statistics.
///
/// It needs a history (TrackerOptions::history) of several windows and at least 3 frames per direction.
template <class ScalarType>
class Refit {
 public:
  using Scalar = ScalarType;
  using Options = RefitOptions;

  Refit() = default;
  explicit Refit(const Options& options) : options_(options) { options.validate(); }

  void require(Index /*rank*/, Index window, Index history) const {
    detail::require_between("history", history, 2 * window, 4096);
  }

  void begin(Model<Scalar>& model, const Window<Scalar>& window, const Change& change);

  Progress advance(Model<Scalar>& model, const Window<Scalar>& window);

  bool rest(Model<Scalar>& model, const Window<Scalar>& window, News& news);

  static std::string kind() { return "refit"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("began", began_);
    archive("refitted", refitted_);
    archive("exact", exact_);
    archive("rested", rested_);
    archive("retries", retries_);
    archive("stale", stale_);
    archive("watch", watch_);
    archive("regression", regression_);
    archive("ranks", ranks_);
    archive.expect(retries_ >= 0 && retries_ <= most_retries && rested_ >= 0 && rested_ < (std::int64_t{1} << 62U),
                   "the retries");
  }

 private:
  static constexpr int most_retries = 6;

  void watch(const Window<Scalar>& window) {
    if (!detail::lists_channels(stale_, window.channels())) stale_.clear();
    watch_.observe(window);
  }

  void restart_statistics(double weight) {
    regression_.restart(weight);
    ranks_ = {};
  }

  void start_afresh(Model<Scalar>& model, const History<Scalar>& history, Index frames) {
    model = detail::cold_fit(history, frames, options_.max_rank, model.threads);
    stale_.clear();
    restart_statistics(detail::real(frames));
  }

  void refit(Model<Scalar>& model, const Window<Scalar>& window, Index frames, bool last) {
    detail::RobustFit<Scalar> fit(window.history(), frames, options_.max_rank, model.threads);
    // Outliers that were there before the change are not part of it.
    const IndexList held = watch_.lasting_for(frames + 2 * window.length());
    stale_.clear();
    if (model.measured()) {
      const Index needed = std::max(detail::entries_to_fit(model.rank()), frames / 3);
      for (Index i = 0; i < model.channels(); ++i) {
        if (fit.table().inliers(i) >= needed || std::binary_search(model.unlearned.begin(), model.unlearned.end(), i))
          continue;
        if (last && !std::binary_search(held.begin(), held.end(), i)) fit.table().exclude_only_gross(i);
        const Index observed = frames - detail::count(fit.table().channel(i).gaps);
        if (fit.table().inliers(i) < std::max(detail::entries_to_fit(model.rank()), observed / 3)) stale_.push_back(i);
      }
      const Matrix<double> coefficients = fit.start_from(model, stale_, false);
      for (const Index i : stale_) fit.carry_over(i, model, coefficients);
    }
    model = fit.run();
    if (!detail::in_range(model)) start_afresh(model, window.history(), frames);
    refitted_ = true;
    exact_ = fit.exact() && stale_.empty();
    rested_ = retries_ = 0;
    restart_statistics(detail::real(frames));
  }

  /// Learns the channels that have been outliers for too long, and those that can at last be seen.
  bool relearn(Model<Scalar>& model, const Window<Scalar>& window, News& news) {
    const History<Scalar>& history = window.history();
    const Index least = std::min(3 * (model.rank() + 1), history.size());
    const Index patience = std::max(options_.patience, least);
    news.absorbed = watch_.lasting_for(patience);
    if (!news.absorbed.empty()) {
      detail::relearn_channels(model, history, std::min(patience, history.size()), news.absorbed,
                               detail::Relearning::new_normal);
      watch_.forgive(news.absorbed);
      return true;
    }
    bool loosened = false;
    for (const Index i : watch_.flagged()) loosened |= detail::loosen_if_coarse(model, history, history.size(), i);
    if (loosened) return true;
    IndexList drowned = detail::drowned_channels<Scalar>(model, history, 5);
    if (2 * detail::count(drowned) > std::max<Index>(model.channels(), 8)) {
      news.change = Change{history.frame(0)};
      start_afresh(model, history, history.size());
      return true;
    }
    if (!drowned.empty()) drowned = detail::drowned_channels<Scalar>(model, history, 100);
    IndexList waiting;
    detail::unite(stale_, model.unlearned, waiting);
    detail::unite(IndexList(waiting), drowned, waiting);
    keep_learnable(waiting, model, history);
    detail::subtract(IndexList(stale_), waiting, stale_);
    if (waiting.empty()) return retry_poor_channels(model, history);
    return detail::relearn_channels(model, history, history.size(), waiting, detail::Relearning::overdue);
  }

  /// Keeps the channels whose history is mostly inliers, and has enough of them.
  void keep_learnable(IndexList& channels, const Model<Scalar>& model, const History<Scalar>& history) const {
    std::erase_if(channels, [&](Index i) {
      Index inliers = 0;
      Index outliers = 0;
      for (Index t = 0; t < history.size() && watch_.inliers()[i] > 0; ++t) {
        inliers += static_cast<Index>(history.entries(t)[i] == Entry::inlier);
        outliers += static_cast<Index>(history.entries(t)[i] == Entry::outlier);
      }
      return inliers <
             std::max({detail::entries_to_fit(model.rank()) + model.rank(), history.size() / 4, 3 * outliers / 2});
    });
  }

  /// A channel that was mostly outliers when it was fitted needs a second look. One that is just noisy does not gain
  /// from it, so the looks grow rarer.
  bool retry_poor_channels(Model<Scalar>& model, const History<Scalar>& history) {
    if (rested_ < (std::int64_t{history.capacity()} << retries_)) return false;
    rested_ = 0;
    IndexList poor = detail::poorly_fitted_channels(model);
    keep_learnable(poor, model, history);
    const bool gained =
        !poor.empty() && detail::relearn_channels(model, history, history.size(), poor, detail::Relearning::on_trial);
    retries_ = gained ? 0 : std::min(retries_ + 1, most_retries);
    return gained;
  }

  Options options_;
  FrameIndex began_ = 0;
  bool refitted_ = false;
  bool exact_ = false;
  std::int64_t rested_ = 0;  // Frames since the poorly fitted channels were last tried.
  int retries_ = 0;
  IndexList stale_;  // Channels that the last refit could not see, and carried over.
  detail::ChannelWatch watch_;
  detail::RunningRegression<Scalar> regression_;
  detail::RankKeeper<Scalar> ranks_;
};

template <class Scalar>
void Refit<Scalar>::begin(Model<Scalar>& /*model*/, const Window<Scalar>& window, const Change& change) {
  watch(window);
  began_ = change.began;
  refitted_ = false;
  exact_ = false;
}

template <class Scalar>
Progress Refit<Scalar>::advance(Model<Scalar>& model, const Window<Scalar>& window) {
  watch(window);
  const History<Scalar>& history = window.history();
  const Index frames = history.count_since(began_);
  if (exact_ && detail::fits_exactly(model, window)) return Progress::done;
  const bool last = frames + 2 * window.length() > history.capacity();
  // With fewer inliers per channel, the sweeps converge too slowly to be worth it.
  const double inliers =
      detail::real(frames) * watch_.inliers().template cast<double>().mean() / detail::real(window.size());
  if (!last && (refitted_ || inliers < std::max(40.0, 2.8 * detail::real(model.rank() + 1)))) return Progress::more;
  refit(model, window, frames, last);
  return last ? Progress::done : Progress::more;
}

template <class Scalar>
bool Refit<Scalar>::rest(Model<Scalar>& model, const Window<Scalar>& window, News& news) {
  watch(window);
  if (!model.measured()) return false;
  if (regression_.weight() == 0) regression_.restart(detail::real(window.history().capacity()));
  rested_ += window.size();
  const bool noisy = !detail::fits_exactly(model, window);
  const Matrix<double> inputs = detail::regressors(model, window);
  ranks_.observe(window, inputs, noisy);
  bool altered = false;
  if (noisy && regression_.accumulate(model, window, inputs, watch_.inliers(), model.threads)) {
    IndexList held;
    detail::unite(watch_.lasting_for(2 * window.length()), model.unlearned, held);
    ranks_.follow(regression_.apply(model, held, options_.memory, model.threads));
    altered = true;
  }
  if (noisy && !altered) return false;  // The block in hand is in the present model's terms.
  if (altered && !detail::in_range(model)) {
    start_afresh(model, window.history(), window.history().size());
    return true;
  }
  const Index max_rank = std::min(options_.max_rank, detail::identifiable_rank(model.channels()));
  const bool reshaped =
      (ranks_.due() && ranks_.review(model, max_rank, news, model.threads)) || relearn(model, window, news);
  if (reshaped) restart_statistics(regression_.weight());
  if (reshaped && !detail::in_range(model)) start_afresh(model, window.history(), window.history().size());
  return altered || reshaped;
}

}  // namespace reprocs
