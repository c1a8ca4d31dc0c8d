#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <reprocs/adaptive/channel_watch.hpp>
#include <reprocs/adaptive/fit_model.hpp>
#include <reprocs/adaptive/past_modes.hpp>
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
/// It needs a history (TrackerOptions::history) of several windows, and finds at most one direction for every 3 frames
/// in it.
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
    archive("stale", hidden_);
    archive("watch", watch_);
    archive("regression", regression_);
    archive("ranks", ranks_);
    archive("modes", modes_);
  }

 private:
  static constexpr double useless_noise = 4;  // A model whose noise has risen less is better than one from few frames.
  // A channel is drowned if its modelled noise is this many times its recent variation. If most are, all is refitted;
  // one alone needs the larger factor.
  static constexpr double drowned_together = 2;
  static constexpr double drowned_alone = 30;
  static constexpr double least_inliers = 40;           // Per channel, for a first refit.
  static constexpr double inliers_per_direction = 2.8;  // With fewer, the sweeps converge too slowly to be worth it.
  static constexpr double silences_per_absence = 4;     // A mode that was away for so long may stay away longer.

  void watch(const Window<Scalar>& window) {
    if (!detail::lists_channels(hidden_, window.channels())) hidden_.clear();
    watch_.observe(window);
  }

  [[nodiscard]] detail::ModelFit<Scalar> fit_of(const Model<Scalar>& model, const History<Scalar>& history,
                                                Index frames) const {
    return {history, frames, options_.max_rank, model.threads};
  }

  /// Returns whether the new model is a mode that was seen before.
  bool replace(Model<Scalar>& model, Model<Scalar> fresh, const History<Scalar>& history, Index frames, bool changed) {
    const FrameIndex now = history.frame(history.size() - 1);
    const std::optional<FrameIndex> away =
        changed && model.measured() ? modes_.exchange(model, fresh, frames, now, options_.max_rank) : std::nullopt;
    model = std::move(fresh);
    regression_.restart(detail::real(away ? history.capacity() : frames));
    ranks_.restart();
    if (changed) ranks_.expect_silences(silences_per_absence * detail::real(away.value_or(0)));
    return away.has_value();
  }

  void start_afresh(Model<Scalar>& model, const History<Scalar>& history, Index frames, IndexList forgiven,
                    bool changed) {
    detail::ModelFit<Scalar> fit = fit_of(model, history, frames);
    fit.forgive(std::move(forgiven));
    hidden_.clear();
    replace(model, fit.run(), history, frames, changed);
  }

  /// Returns whether the update is over.
  bool refit(Model<Scalar>& model, const Window<Scalar>& window, Index frames, bool last) {
    detail::ModelFit<Scalar> fit = fit_of(model, window.history(), frames);
    hidden_.clear();
    if (model.measured()) {
      const detail::EntryTally tally(window.history(), frames);
      detail::select(
          model.channels(),
          [&](Index i) {
            const Index needed =
                std::max<Index>(detail::entries_to_fit(model.rank()), (tally.readings[i] + tally.outliers[i]) / 3);
            return tally.readings[i] < needed && !detail::contains(model.unlearned, i);
          },
          hidden_);
      if (detail::count(hidden_) == model.channels()) hidden_.clear();
      // Outliers that were there before the change are not part of it. Those that came with it may be.
      IndexList recent;
      detail::subtract(hidden_, watch_.lasting_for(frames + 2 * window.length()), recent);
      fit.start_from(model, hidden_);
      fit.forgive(std::move(recent));
    }
    const bool recalled = replace(model, fit.run(), window.history(), frames, !refitted_);
    hidden_ = fit.hidden();
    refitted_ = true;
    exact_ = fit.exact();
    return last || recalled;
  }

  /// Corrects the model by a complete block, and fits afresh the channels that this cannot mend.
  bool learn_from_block(Model<Scalar>& model, const Window<Scalar>& window, News& news) {
    const History<Scalar>& history = window.history();
    const Index frames = std::min(regression_.inputs().cols(), history.size());
    Matrix<double> inputs = regression_.inputs().rightCols(frames);
    const bool informative = regression_.informative();
    const IndexList misfitted = regression_.misfitted(model);
    const IndexList noisier = regression_.noisier();
    const double depth = drowned_together * detail::square(detail::wander(model.noise_correlation));
    IndexList drowned = detail::drowned_channels(model, history, static_cast<Scalar>(depth));
    const IndexList lasting = watch_.lasting_for(std::max(options_.patience, frames));
    if (2 * detail::count(detail::united(drowned, lasting)) > std::max<Index>(model.channels(), 8)) {
      news = {Change{history.frame(history.size() - frames)}, lasting};
      watch_.forgive(lasting);
      start_afresh(model, history, frames, lasting, true);
      return true;
    }
    if (!drowned.empty())
      drowned = detail::drowned_channels(model, history, static_cast<Scalar>(std::max(depth, drowned_alone)));
    if (informative) {
      const IndexList held = detail::united(watch_.lasting_for(2 * window.length()), model.unlearned);
      const Matrix<double> map = regression_.apply(model, held, options_.memory);
      ranks_.follow(map);
      inputs = detail::Small::product(map, inputs);
    }
    regression_.clear_block(model.channels(), model.rank() + 1);
    const IndexList unknown = detail::united(detail::united(hidden_, model.unlearned), drowned);
    if ((lasting.empty() && unknown.empty() && misfitted.empty() && noisier.empty()) || !detail::in_range(model))
      return informative;

    detail::Relearner<Scalar> relearner(model, history, inputs);
    relearner.try_afresh(misfitted);
    relearner.widen_noise(noisier);
    const IndexList known = relearner.replace(unknown, false);
    news.absorbed = relearner.replace(lasting, true);
    watch_.forgive(news.absorbed);
    for (IndexList* waiting : {&hidden_, &model.unlearned}) {
      detail::subtract(IndexList(*waiting), detail::united(known, news.absorbed), *waiting);
    }
    if (!relearner.changed()) return informative;
    ranks_.follow(relearner.commit());
    regression_.forget_correction();
    return true;
  }

  Options options_;
  FrameIndex began_ = 0;
  bool refitted_ = false;
  bool exact_ = false;
  IndexList hidden_;  // Channels that the last refit could not see, and carried over.
  detail::ChannelWatch watch_;
  detail::RunningRegression<Scalar> regression_;
  detail::RankKeeper<Scalar> ranks_;
  detail::PastModes<Scalar> modes_;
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
  began_ = std::min(began_, window.first_frame());
  const Index frames = history.count_since(began_);
  if (exact_ && detail::fits_exactly(model, window)) return Progress::done;
  const bool last = frames + 2 * window.length() > history.capacity();
  const double inliers =
      detail::real(frames) * watch_.tally().readings.template cast<double>().mean() / detail::real(window.size());
  const bool enough = inliers >= std::max(least_inliers, inliers_per_direction * detail::real(model.rank() + 1));
  const bool lost = detail::residual_variance(window) > detail::square(useless_noise * detail::working_noise(model) *
                                                                       detail::wander(model.noise_correlation));
  if (!last && (refitted_ || !enough || !lost)) return Progress::more;
  return refit(model, window, frames, last) ? Progress::done : Progress::more;
}

template <class Scalar>
bool Refit<Scalar>::rest(Model<Scalar>& model, const Window<Scalar>& window, News& news) {
  watch(window);
  const History<Scalar>& history = window.history();
  if (!model.measured()) return false;
  if (model.noise != 1) {  // The running statistics need each channel in units of its own noise.
    if (history.size() < history.capacity()) return false;
    start_afresh(model, history, history.size(), {}, false);
    return true;
  }
  if (regression_.weight() == 0) regression_.restart(detail::real(history.capacity()));
  const bool exact = detail::fits_exactly(model, window) && !watch_.tally().any_kept;
  const Matrix<double> inputs = detail::regressors(model, window);
  ranks_.observe(window, inputs, !exact);
  regression_.accumulate(model, window, inputs, watch_.tally().readings, exact);
  if (!regression_.complete()) return false;

  bool altered = learn_from_block(model, window, news);
  const Index max_rank = std::min(options_.max_rank, detail::identifiable_rank(model.channels()));
  if (ranks_.due() && (!altered || detail::in_range(model)) && ranks_.review(model, max_rank, news)) {
    regression_.restart(regression_.weight());
    altered = true;
  }
  if (altered && !detail::in_range(model)) start_afresh(model, history, history.size(), {}, false);
  return altered;
}

}  // namespace reprocs
