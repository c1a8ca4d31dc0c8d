#pragma once

#include <cstdint>
#include <optional>

#include <reprocs/detection/projected_energy.hpp>
#include <reprocs/init/training_start.hpp>
#include <reprocs/recovery/l1_recovery.hpp>
#include <reprocs/tracker.hpp>
#include <reprocs/update/cluster_pca.hpp>
#include <reprocs/update/projection_pca.hpp>
#include <reprocs/update/rank_svd.hpp>
#include <reprocs/update/then.hpp>

namespace reprocs {

/// The options of the papers' trackers. Whatever is left out comes from the training frames and the stream.
struct PaperOptions {
  std::optional<Index> rank{};          ///< r. Directions that the data do not support are left out.
  std::optional<Index> train{};         ///< t_train: the frames that the first model is learned from.
  std::optional<Index> window{};        ///< α: frames per update step and per look for a change.
  std::optional<Index> steps{};         ///< K: update steps per change.
  std::optional<double> threshold{};    ///< ω: the least size of an outlier, or `no_outliers`.
  std::optional<double> noise_bound{};  ///< ξ: the norm of what is neither low-rank nor outlier.
  ThresholdRule rule = ThresholdRule::smallest_outlier;
  double intensity = 1;                       ///< q, for ThresholdRule::intensity.
  std::optional<double> change_threshold{};   ///< ω_evals: the variance outside the basis that counts as a change.
  std::optional<double> cluster_condition{};  ///< ĝ⁺, for ReprocsCpca.
  std::optional<Index> max_rank{};            ///< The most directions that the model may have.
  StartMethod start = StartMethod::alt_proj;
  int threads = 1;
  FrameIndex first_frame = 0;

  static constexpr double no_outliers = L1Options::no_outliers;
};

namespace detail {

// Each method is its update, and two facts about when that runs.

template <class Scalar>
struct NorstMethod {
  using Update = RankSvd<Scalar>;
  static constexpr bool starts_updating = true;
  static constexpr double accuracy = ProjectedEnergyOptions{}.accuracy;
  static Update update(const PaperOptions& options) {
    return Update({.rank = options.rank, .steps = options.steps, .max_rank = options.max_rank});
  }
};

template <class Scalar>
struct ReprocsMethod {
  using Update = ProjectionPca<Scalar>;
  static constexpr bool starts_updating = false;
  static constexpr double accuracy = 1;
  static Update update(const PaperOptions& options) {
    return Update({.steps = options.steps, .max_rank = options.max_rank});
  }
};

template <class Scalar>
struct CpcaMethod : ReprocsMethod<Scalar> {
  using Update = Then<ProjectionPca<Scalar>, ClusterPca<Scalar>>;
  static Update update(const PaperOptions& options) {
    return {ReprocsMethod<Scalar>::update(options), ClusterPca<Scalar>({.condition = options.cluster_condition})};
  }
};

template <class Scalar>
struct SimpleMethod : NorstMethod<Scalar> {
  using Update = Then<ProjectionPca<Scalar>, RankSvd<Scalar>>;
  static constexpr bool starts_updating = false;
  static Update update(const PaperOptions& options) {
    return {ProjectionPca<Scalar>({.steps = options.steps, .directions = 1, .max_rank = options.max_rank}),
            RankSvd<Scalar>({.rank = options.rank, .steps = 1, .max_rank = options.max_rank})};
  }
};

}  // namespace detail

/// A Tracker with the papers' recovery, detector and start, built from flat options.
template <class Scalar, class Method>
class PaperTracker
    : public Tracker<L1Recovery<Scalar>, ProjectedEnergy<Scalar>, typename Method::Update, TrainingStart<Scalar>> {
  using Base = Tracker<L1Recovery<Scalar>, ProjectedEnergy<Scalar>, typename Method::Update, TrainingStart<Scalar>>;

 public:
  using Options = PaperOptions;

  PaperTracker() = default;

  /// Trains itself on the first `options.train` frames pushed.
  explicit PaperTracker(Index channels, const Options& options = {})
      : Base(channels, start(channels, options), schedule(options), recovery_for(options), detector_for(options),
             Method::update(options)) {}

  /// Trains on the columns of `training`, which count as the stream's first frames.
  explicit PaperTracker(const MatrixView<Scalar>& training, const Options& options = {})
      : PaperTracker(training.rows(), trained_on(training.cols(), options)) {
    this->push_block(training, [](const VectorView<Scalar>& /*frame*/, const Step<Scalar>& /*step*/) {});
  }

  /// Starts from a given basis, which need not be orthonormal.
  static PaperTracker from_basis(const MatrixView<Scalar>& basis, Options options = {}) {
    Model<Scalar> model = model_from_basis<Scalar>(basis);
    check_sizes(model.channels(), std::max(model.rank(), options.rank.value_or(1)), options);
    return PaperTracker(Base(std::move(model), schedule(options), recovery_for(options), detector_for(options),
                             Method::update(options)));
  }

 private:
  explicit PaperTracker(Base tracker) : Base(std::move(tracker)) {}

  static void check_sizes(Index channels, Index rank, const Options& options) {
    if (channels < 2) throw InvalidOption(detail::text("channels is ", channels, ", but this method needs at least 2"));
    detail::require_between("rank", rank, 1, channels - 1);
    detail::require_between("window", options.window, rank + 1, max_held_frames);
    detail::require_between("max_rank", options.max_rank, rank, max_held_frames);
  }

  static Options trained_on(Index frames, Options options) {
    detail::require_training_frames(frames, options.train.value_or(options.rank.value_or(1) + 1));
    options.train = options.train.value_or(frames);
    return options;
  }

  static TrainingStart<Scalar> start(Index channels, const Options& options) {
    check_sizes(channels, options.rank.value_or(1), options);
    return TrainingStart<Scalar>({options.rank, options.train, options.start, options.max_rank});
  }

  static TrackerOptions schedule(const Options& options) {
    return {.window = options.window,
            .start_updating = Method::starts_updating,
            .first_frame = options.first_frame,
            .threads = options.threads};
  }

  static L1Recovery<Scalar> recovery_for(const Options& options) {
    return L1Recovery<Scalar>({options.threshold, options.noise_bound, options.rule, options.intensity});
  }

  static ProjectedEnergy<Scalar> detector_for(const Options& options) {
    return ProjectedEnergy<Scalar>({options.change_threshold, Method::accuracy});
  }
};

/// NORST (Narayanamurthy and Vaswani, 2018): for a subspace of fixed rank that turns.
template <class Scalar>
using Norst = PaperTracker<Scalar, detail::NorstMethod<Scalar>>;

/// Automatic ReProCS (Zhan, Lois, Guo and Vaswani, 2016): adds new directions and deletes none.
template <class Scalar>
using Reprocs = PaperTracker<Scalar, detail::ReprocsMethod<Scalar>>;

/// Automatic ReProCS-cPCA, from the same paper: adds new directions, then deletes those that have gone.
template <class Scalar>
using ReprocsCpca = PaperTracker<Scalar, detail::CpcaMethod<Scalar>>;

/// s-ReProCS: for changes of one direction at a time.
template <class Scalar>
using SimpleReprocs = PaperTracker<Scalar, detail::SimpleMethod<Scalar>>;

}  // namespace reprocs
