#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <reprocs/core/policies.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/update/remainder.hpp>
#include <reprocs/update/step_count.hpp>

namespace reprocs {

struct ProjectionPcaOptions {
  std::optional<Index> steps{};       ///< K. By default, until a step no longer gains.
  std::optional<Index> directions{};  ///< How many to add. By default, those whose variance passes λ⁻ / 2.
  std::optional<Index> max_rank{};    ///< By default, half the channels.

  void validate() const {
    detail::require_between("steps", steps, 1, detail::max_steps);
    detail::require_between("directions", directions, 1, max_held_frames);
    detail::require_between("max_rank", max_rank, 1, max_held_frames);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("steps", steps);
    archive("directions", directions);
    archive("max_rank", max_rank);
    validate();
  }
};

/// ReProCS's update: the old basis P_* is kept, and K times the new directions are estimated afresh from a window
/// projected away from it.
template <class ScalarType>
class ProjectionPca {
 public:
  using Scalar = ScalarType;
  using Options = ProjectionPcaOptions;
  static constexpr bool keeps_mean = true;

  ProjectionPca() = default;
  explicit ProjectionPca(const Options& options) : options_(options) { options.validate(); }

  void begin(Model<Scalar>& model, const Window<Scalar>& /*window*/, const Change& /*change*/) {
    steps_.restart();
    old_rank_ = model.rank();
    new_directions_.clear();
  }

  Progress advance(Model<Scalar>& model, const Window<Scalar>& window);

  bool rest(Model<Scalar>& /*model*/, const Window<Scalar>& /*window*/, News& /*news*/) { return false; }

  /// r̂_{j,new,k}: how many directions each step since the last change found.
  [[nodiscard]] const std::vector<Index>& new_directions() const { return new_directions_; }

  static std::string kind() { return "projection-pca"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("steps", steps_);
    archive("old_rank", old_rank_);
    archive("new_directions", new_directions_);
    archive.expect(old_rank_ >= 0, "the old rank");
  }

 private:
  Options options_;
  detail::StepCount steps_;
  Index old_rank_ = 0;
  std::vector<Index> new_directions_;
};

template <class Scalar>
Progress ProjectionPca<Scalar>::advance(Model<Scalar>& model, const Window<Scalar>& window) {
  using Tall = detail::Products<Scalar>;
  if (detail::informative_frames(window) <= window.size() / 4 || !model.measured()) return Progress::more;
  const int threads = model.threads;
  const Index old_rank = std::min(old_rank_, model.rank());
  Matrix<Scalar> previous = model.basis.rightCols(model.rank() - old_rank);
  Matrix<Scalar> projected = window.residuals();  // D = (I - P_* P_*ᵀ) L̂.
  Tall::add_product(previous, window.coefficients().bottomRows(previous.cols()), 1, projected, threads);

  const Index room =
      std::max<Index>(std::min(options_.max_rank.value_or(model.channels() / 2), model.channels()) - old_rank, 0);
  const double floor = options_.directions ? 0 : model.weakest_variance / 2;
  detail::Directions<Scalar> found = detail::significant_directions(
      model, window, projected, {.wanted = options_.directions.value_or(room + 1), .floor = floor, .threads = threads},
      previous);
  model.rank_capped = found.size() > room;
  if (model.rank_capped) found.keep(room);
  model.basis.conservativeResize(Eigen::NoChange, old_rank);
  detail::append_directions(model.basis, found.basis, threads);
  model.variances = detail::concatenated(model.variances.head(old_rank), found.variances);
  new_directions_.push_back(found.size());

  // Under the cap, the directions that win the room differ from window to window.
  const bool comparable = previous.cols() == found.size() && !model.rank_capped;
  detail::project_out<Scalar>(found.basis, previous, threads);
  if (!steps_.finish_step(options_.steps, comparable ? static_cast<double>(previous.norm()) : 1)) return Progress::more;
  Tall::add_product(found.basis, found.coefficients, -1, projected, threads);
  const Remainder left = detail::measure_remainder(model, window, projected, model.rank());
  const auto trained = model.weakest_variance > 0 ? std::optional(model.weakest_variance) : std::nullopt;
  model.set_subspace(std::move(model.basis), std::move(model.variances), left, trained);
  return Progress::done;
}

}  // namespace reprocs
