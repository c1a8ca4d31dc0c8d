#pragma once

#include <algorithm>
#include <string>

#include <reprocs/adaptive/fit_model.hpp>
#include <reprocs/core/policies.hpp>

namespace reprocs {

struct ColdStartOptions {
  Index frames = 200;
  Index max_rank = 64;

  void validate() const {
    detail::require_between("frames", frames, 1, 4096);
    detail::require_between("max_rank", max_rank, 0, detail::highest_fitted_rank);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("frames", frames);
    archive("max_rank", max_rank);
    validate();
  }
};

/// The adaptive tracker's start: the mean, the rank and each channel's noise, from frames with outliers and gaps.
template <class ScalarType>
class ColdStart {
 public:
  using Scalar = ScalarType;
  using Options = ColdStartOptions;
  static constexpr bool estimates_mean = true;

  ColdStart() = default;
  explicit ColdStart(const Options& options) : options_(options) { options.validate(); }

  [[nodiscard]] Index frames() const { return options_.frames; }

  [[nodiscard]] Model<Scalar> learn(const History<Scalar>& training, int threads) const;

  static std::string kind() { return "cold"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
  }

 private:
  Options options_;
};

template <class Scalar>
Model<Scalar> ColdStart<Scalar>::learn(const History<Scalar>& training, int threads) const {
  return detail::ModelFit<Scalar>(training, training.size(), options_.max_rank, threads).run();
}

}  // namespace reprocs
