#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>

#include <reprocs/core/policies.hpp>

namespace reprocs {

namespace detail {

template <class First, class Second>
using MoreDerived = std::conditional_t<std::derived_from<First, Second>, First, Second>;

}  // namespace detail

/// Runs `First` until it is done, then `Second`. The model fits by then, so the detector watches while `Second` runs.
template <UpdatePolicy First, UpdatePolicy Second>
class Then {
 public:
  using Scalar = typename First::Scalar;
  using ModelType = detail::MoreDerived<ModelOf<First>, ModelOf<Second>>;
  using StepType = detail::MoreDerived<StepOf<First>, StepOf<Second>>;
  using WindowType = StepWindow<Scalar, StepType>;
  static constexpr bool keeps_mean = MeanKeepingUpdate<First> && MeanKeepingUpdate<Second>;
  static constexpr bool only_tidies = TidyingUpdate<First> && TidyingUpdate<Second>;

  Then() = default;
  Then(First first, Second second) : first_(std::move(first)), second_(std::move(second)) {}

  void require(Index rank, Index window, Index history) const {
    if constexpr (DemandingUpdate<First>) first_.require(rank, window, history);
    if constexpr (DemandingUpdate<Second>) second_.require(rank, window, history);
  }

  void begin(ModelType& model, const WindowType& window, const Change& change) {
    first_done_ = false;
    change_ = change;
    first_.begin(model, window, change);
  }

  Progress advance(ModelType& model, const WindowType& window) {
    if (first_done_) return second_.advance(model, window) == Progress::done ? Progress::done : Progress::refining;
    const Progress progress = first_.advance(model, window);
    if (progress != Progress::done) return progress;
    first_done_ = true;
    second_.begin(model, window, change_);
    return Progress::refining;
  }

  /// The policy that finished the model is the one that keeps it.
  bool rest(ModelType& model, const WindowType& window, News& news) { return second_.rest(model, window, news); }

  [[nodiscard]] const First& first() const { return first_; }
  [[nodiscard]] const Second& second() const { return second_; }

  static std::string kind() { return First::kind() + "+" + Second::kind(); }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("first", first_);
    archive("second", second_);
    archive("first_done", first_done_);
    archive("began", change_.began);
  }

 private:
  First first_;
  Second second_;
  bool first_done_ = false;
  Change change_;
};

}  // namespace reprocs
