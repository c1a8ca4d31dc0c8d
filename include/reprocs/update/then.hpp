#pragma once

#include <string>
#include <utility>

#include <reprocs/core/policies.hpp>

namespace reprocs {

/// Runs `First` until it is done, then `Second`. The model fits by then, so the detector watches while `Second` runs.
template <UpdatePolicy First, UpdatePolicy Second>
class Then {
 public:
  using Scalar = typename First::Scalar;

  Then() = default;
  Then(First first, Second second) : first_(std::move(first)), second_(std::move(second)) {}

  void require(Index rank, Index window, Index history) const {
    if constexpr (DemandingUpdate<First>) first_.require(rank, window, history);
    if constexpr (DemandingUpdate<Second>) second_.require(rank, window, history);
  }

  void begin(Model<Scalar>& model, const Window<Scalar>& window, const Change& change) {
    first_done_ = false;
    change_ = change;
    first_.begin(model, window, change);
  }

  Progress advance(Model<Scalar>& model, const Window<Scalar>& window) {
    if (first_done_) return second_.advance(model, window) == Progress::done ? Progress::done : Progress::refining;
    const Progress progress = first_.advance(model, window);
    if (progress != Progress::done) return progress;
    first_done_ = true;
    second_.begin(model, window, change_);
    return Progress::refining;
  }

  /// The policy that finished the model is the one that keeps it.
  bool rest(Model<Scalar>& model, const Window<Scalar>& window, News& news) {
    return second_.rest(model, window, news);
  }

  [[nodiscard]] const First& first() const { return first_; }
  [[nodiscard]] const Second& second() const { return second_; }

  static std::string kind() { return First::kind() + "+" + Second::kind(); }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(first_, second_, first_done_, change_.began);
  }

 private:
  First first_;
  Second second_;
  bool first_done_ = false;
  Change change_;
};

}  // namespace reprocs
