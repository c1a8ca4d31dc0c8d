#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <reprocs/core/policies.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs {

struct ProjectedEnergyOptions {
  /// ω_evals. By default NORST's 2 ε² λ⁺ or ReProCS's λ⁻ / 2, whichever is less.
  std::optional<double> threshold{};
  double accuracy = 0.005;  ///< ε. At 1, only λ⁻ / 2 counts.

  void validate() const {
    detail::require_positive("change_threshold", threshold);
    detail::require_positive("accuracy", accuracy);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("threshold", threshold);
    archive("accuracy", accuracy);
    validate();
  }
};

/// Both papers' detector: a change is a direction outside the basis whose variance, σ₁(Ψ L̂)² / α, reaches a threshold.
template <class ScalarType>
class ProjectedEnergy {
 public:
  using Scalar = ScalarType;
  using Options = ProjectedEnergyOptions;

  ProjectedEnergy() = default;
  explicit ProjectedEnergy(const Options& options) : options_(options) { options.validate(); }

  std::optional<Change> inspect(const Model<Scalar>& model, const Window<Scalar>& window);

  static std::string kind() { return "projected-energy"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
  }

 private:
  [[nodiscard]] double threshold(const Model<Scalar>& model) const {
    const double theory =
        std::min(2 * detail::square(options_.accuracy) * model.strongest_variance(), model.weakest_variance / 2);
    return std::max({options_.threshold.value_or(theory), 4 * model.residual_peak, detail::rounding_floor(model)});
  }

  /// Where the frames' noise steps up: the lowest point of its cumulative sum about a level between before and after.
  static Index onset(const Window<Scalar>& window) {
    double before = window.record(0).noise;
    double after = 0;
    for (Index t = 0; t < window.size(); ++t) {
      before = std::min(before, window.record(t).noise);
      after += detail::square(window.record(t).noise) / detail::real(window.size());
    }
    const double level = (before + std::sqrt(after)) / 2;
    Index lowest = 0;
    double sum = 0;
    for (Index t = 0; t + 1 < window.size(); ++t) {
      sum += window.record(t).noise - level;
      if (sum < 0) {
        lowest = t + 1;
        sum = 0;
      }
    }
    return lowest;
  }

  Options options_;
};

template <class Scalar>
std::optional<Change> ProjectedEnergy<Scalar>::inspect(const Model<Scalar>& model, const Window<Scalar>& window) {
  if (!model.measured()) return std::nullopt;
  const double limit = threshold(model);
  // No variance exceeds the sum of them all, which is free.
  if (detail::residual_energy(window) <= limit * detail::real(window.size())) return std::nullopt;
  Matrix<Scalar> residuals = window.residuals();
  const detail::Directions<Scalar> found = detail::dense_directions(
      residuals, {.wanted = 1, .floor = limit / 2, .tolerance = 0.05, .max_iterations = 6, .threads = model.threads});
  if (found.count_above(limit) == 0) return std::nullopt;
  return Change{window.record(onset(window)).frame};
}

}  // namespace reprocs
