#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include <reprocs/core/policies.hpp>
#include <reprocs/core/random.hpp>
#include <reprocs/init/alt_proj.hpp>
#include <reprocs/init/given_basis.hpp>

namespace reprocs {

enum class StartMethod : std::uint8_t {
  alt_proj,  ///< Robust PCA on training frames that may hold outliers.
  pca,       ///< For clean training frames.
  random,    ///< A random basis and no training: enough for NORST when there are gaps but no outliers.
};

struct TrainingOptions {
  std::optional<Index> rank{};    ///< An upper limit; directions that the frames do not support are left out.
  std::optional<Index> frames{};  ///< t_train. By default 200, or 4 r if that is more.
  StartMethod method = StartMethod::alt_proj;
  std::optional<Index> max_rank{};  ///< Lowers the limit that holds when `rank` is not set.

  void validate() const {
    detail::require_between("rank", rank, 1, max_held_frames / 4);
    detail::require_between("train", frames, rank.value_or(1) + 1, max_held_frames);
    detail::require_between("max_rank", max_rank, 1, max_held_frames);
    if (method == StartMethod::random && !rank) throw InvalidOption("rank is not set, but a random start needs it");
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("rank", rank);
    archive("frames", frames);
    archive("method", method);
    archive("max_rank", max_rank);
    validate();
  }
};

/// The papers' start: the first model comes from training frames, with λ⁺, λ⁻, x_min and the noise measured on them.
template <class ScalarType>
class TrainingStart {
 public:
  using Scalar = ScalarType;
  using Options = TrainingOptions;

  TrainingStart() = default;
  explicit TrainingStart(const Options& options) : options_(options) { options.validate(); }

  [[nodiscard]] Index frames() const {
    if (options_.method == StartMethod::random) return 0;
    return options_.frames.value_or(std::max<Index>(200, 4 * options_.rank.value_or(0)));
  }

  [[nodiscard]] Model<Scalar> learn(const History<Scalar>& training, int threads) const;

  static std::string kind() { return "training"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
  }

 private:
  static Matrix<Scalar> with_gaps_as_nan(const History<Scalar>& training) {
    Matrix<Scalar> frames(training.channels(), training.size());
    for (Index t = 0; t < training.size(); ++t) {
      frames.col(t) = training.values(t);
      for (Index i = 0; i < frames.rows(); ++i) {
        if (training.entries(t)[i] == Entry::missing) frames(i, t) = std::numeric_limits<Scalar>::quiet_NaN();
      }
    }
    return frames;
  }

  Options options_;
};

template <class Scalar>
Model<Scalar> TrainingStart<Scalar>::learn(const History<Scalar>& training, int threads) const {
  if (options_.method == StartMethod::random) {
    return model_from_basis<Scalar>(Random().normal_matrix<Scalar>(training.channels(), options_.rank.value_or(1)));
  }
  AltProjOptions search{.rank = options_.rank,
                        .outliers = options_.method == StartMethod::alt_proj,
                        .threads = threads,
                        .max_rank = options_.max_rank};
  if (search.rank >= training.size()) search.rank.reset();  // The warm-up was ended early.
  AltProjResult<Scalar> parts = alt_proj(with_gaps_as_nan(training), search);
  Model<Scalar> model;
  model.set_subspace(std::move(parts.basis), std::move(parts.variances), Remainder{parts.noise, parts.residual_peak});
  for (const Scalar outlier : parts.sparse.reshaped()) {
    const double size = std::abs(static_cast<double>(outlier));
    if (size > 0 && (size < model.smallest_outlier || model.smallest_outlier == 0)) model.smallest_outlier = size;
  }
  return model;
}

}  // namespace reprocs
