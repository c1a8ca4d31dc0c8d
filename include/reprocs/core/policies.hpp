#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/tracker_options.hpp>
#include <reprocs/core/window.hpp>

namespace reprocs {

struct Change {
  FrameIndex began = 0;  ///< The estimated first frame from the new subspace.
};

enum class Progress : std::uint8_t {
  more,      ///< The model does not fit the stream yet, so the detector stays off.
  refining,  ///< The model fits and is being tidied. The detector watches, and a change starts the update again.
  done,
};

/// What an update found while learning at rest. The tracker passes it on in the Step.
struct News {
  std::optional<Change> change;  ///< A change that the update has already dealt with.
  IndexList absorbed;
};

namespace detail {

template <class Policy>
auto model_of() {
  if constexpr (requires { typename Policy::ModelType; }) {
    return std::type_identity<typename Policy::ModelType>{};
  } else {
    return std::type_identity<Model<typename Policy::Scalar>>{};
  }
}

template <class Policy>
auto step_of() {
  if constexpr (requires { typename Policy::StepType; }) {
    return std::type_identity<typename Policy::StepType>{};
  } else {
    return std::type_identity<Step<typename Policy::Scalar>>{};
  }
}

}  // namespace detail

/// Policies that need more than Model and Step hold may derive their own, and name them `ModelType` and `StepType`.
/// The tracker uses its recovery policy's.
template <class Policy>
using ModelOf = typename decltype(detail::model_of<Policy>())::type;
template <class Policy>
using StepOf = typename decltype(detail::step_of<Policy>())::type;
template <class Policy>
using WindowOf = StepWindow<typename Policy::Scalar, StepOf<Policy>>;

// clang-format off
/// Splits one frame. It never knows the phase.
template <class Policy, class Scalar = typename Policy::Scalar>
concept RecoveryPolicy = std::copyable<Policy> &&
    requires(Policy policy, const ModelOf<Policy>& model, const Frame<Scalar>& frame, StepOf<Policy>& step) {
  // The model has changed: the place to allocate, and to drop anything derived from the last one.
  policy.prepare(model);
  // Sets low_rank, sparse, cleaned, coefficients, residual, support, noise, score and status. It learns nothing.
  policy.recover(model, frame, step);
  // The frame just recovered was part of the stream, so the next may build on it.
  policy.remember(model, std::as_const(step));
};

/// A recovery policy that works faster when it sees the coming frames first. Only rounding may differ.
template <class Policy, class Scalar = typename Policy::Scalar>
concept AnticipatingRecovery = requires(Policy policy, const ModelOf<Policy>& model, const MatrixView<Scalar>& frames) {
  policy.anticipate(model, frames);
};

/// A recovery policy that also judges a frame by those just before it.
template <class Policy, class Scalar = typename Policy::Scalar>
concept TemporalRecovery = requires(Policy policy, const ModelOf<Policy>& model, const History<Scalar>& training,
                                    const StepOf<Policy>& step) {
  // The first model has been made, from these frames if there are any.
  policy.train(model, training);
  // In place of remember() while the tracker is frozen: it keeps up with the stream, and learns nothing.
  policy.follow(model, step);
};

/// Judges each full window while the model fits. It never alters the model.
template <class Policy, class Scalar = typename Policy::Scalar>
concept DetectorPolicy = std::copyable<Policy> &&
    requires(Policy policy, const ModelOf<Policy>& model, const WindowOf<Policy>& window) {
  { policy.inspect(model, window) } -> std::same_as<std::optional<Change>>;
};

/// A detector that knows changes in advance, so that a window can start exactly at each.
template <class Policy>
concept ScheduledDetector = requires(const Policy policy, FrameIndex frame) {
  { policy.changes_at(frame) } -> std::same_as<bool>;
};

/// Learns from full windows.
template <class Policy, class Scalar = typename Policy::Scalar>
concept UpdatePolicy = std::copyable<Policy> &&
    requires(Policy policy, ModelOf<Policy>& model, const WindowOf<Policy>& window, const Change& change, News& news) {
  // A change was found. The updates start with the next window.
  policy.begin(model, window, change);
  // Called for each window after that, until it returns Progress::done.
  { policy.advance(model, window) } -> std::same_as<Progress>;
  // Called for each window in which the detector found nothing. Returns whether it altered the model.
  { policy.rest(model, window, news) } -> std::same_as<bool>;
};

/// An update that throws InvalidOption, before the tracker takes its first model, if it cannot work with these sizes.
template <class Policy>
concept DemandingUpdate = requires(const Policy policy, Index rank, Index window, Index history) {
  policy.require(rank, window, history);
};

/// Makes the first model from the first `frames()` frames, or from fewer if the stream ends early.
template <class Policy, class Scalar = typename Policy::Scalar>
concept StartPolicy = std::copyable<Policy> && requires(const Policy policy, const History<Scalar>& training, int threads) {
  { policy.frames() } -> std::same_as<Index>;
  { policy.learn(training, threads) } -> std::derived_from<Model<Scalar>>;
};

/// An update that only tidies a model which already fits.
template <class Policy>
concept TidyingUpdate = Policy::only_tidies;

/// An update that moves the basis alone.
template <class Policy>
concept MeanKeepingUpdate = Policy::keeps_mean;

/// A mean that was estimated from frames lies partly in their subspace, so it must move when that does.
template <class Update, class Start>
concept UpdateSuitsStart = !(MeanKeepingUpdate<Update> && requires { requires Start::estimates_mean; });

/// A recovery whose threshold widens after a change. Its supports are then incomplete, so a Smoother finds them anew.
template <class Policy>
concept WideningRecovery = Policy::misses_after_change;
// clang-format on

/// The start of a tracker that is handed its first model.
template <class ScalarType, class ModelType = Model<ScalarType>>
struct GivenModel {
  using Scalar = ScalarType;

  [[nodiscard]] Index frames() const { return 0; }
  [[nodiscard]] ModelType learn(const History<Scalar>& /*training*/, int /*threads*/) const {
    throw InvalidOption("this tracker has no start policy, so it must be given a model");
  }

  static std::string kind() { return "given"; }
  template <class Archive>
  void serialize(Archive& /*archive*/) {}
};

}  // namespace reprocs
