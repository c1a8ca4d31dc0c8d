#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include <reprocs/core/policies.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/window_statistics.hpp>
#include <reprocs/update/remainder.hpp>
#include <reprocs/update/step_count.hpp>

namespace reprocs {

struct RankSvdOptions {
  std::optional<Index> rank{};      ///< r, as an upper limit. By default a third of the channels or of the window.
  std::optional<Index> steps{};     ///< K. By default, until a step no longer gains.
  double tolerance = 0.02;          ///< The error of each SVD, as a share of the turn that it makes.
  std::optional<Index> max_rank{};  ///< Lowers the default of `rank`.

  void validate() const {
    detail::require_between("rank", rank, 1, max_held_frames);
    detail::require_between("steps", steps, 1, detail::max_steps);
    detail::require_between("max_rank", max_rank, 1, max_held_frames);
    detail::require_positive("tolerance", tolerance);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("rank", rank);
    archive("steps", steps);
    archive("tolerance", tolerance);
    archive("max_rank", max_rank);
    validate();
  }
};

/// NORST's update: K times, the basis becomes the top r left singular vectors of a new window.
///
/// Directions that the window does not excite are dropped, and those it adds are taken in up to the limit, so a wrong
/// rank corrects itself.
template <class ScalarType>
class RankSvd {
 public:
  using Scalar = ScalarType;
  using Options = RankSvdOptions;
  static constexpr bool keeps_mean = true;

  RankSvd() = default;
  explicit RankSvd(const Options& options) : options_(options) { options.validate(); }

  void require(Index rank, Index window, Index /*history*/) const {
    if (window > rank) return;
    throw InvalidOption(detail::text("window is ", window, ", but must be more than the rank, which is ", rank));
  }

  void begin(Model<Scalar>& /*model*/, const Window<Scalar>& /*window*/, const Change& /*change*/) { steps_.restart(); }

  Progress advance(Model<Scalar>& model, const Window<Scalar>& window);

  bool rest(Model<Scalar>& /*model*/, const Window<Scalar>& /*window*/, News& /*news*/) { return false; }

  static std::string kind() { return "rank-svd"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("steps", steps_);
    archive("skipped", skipped_);
  }

 private:
  using Tall = detail::Products<Scalar>;

  /// How many of the basis's directions carry more than noise in this window.
  static Index excited(const Model<Scalar>& model, const Vector<double>& variances, Index frames) {
    if (variances.size() == 0) return 0;
    const double conditioning = model.weakest_variance / std::max(model.strongest_variance(), 1e-300);
    const double sampling = detail::sampling_shrinkage(model.rank(), frames);
    const double noise = detail::noise_edge(model.noise, model.rank(), frames);
    const double floor = std::max(1e-3 * conditioning * sampling, 1e-14) * variances[0];
    return (variances.array() > std::max(floor, 2 * noise)).count();
  }

  /// Replaces the basis with the window's top `rank` directions, and sets `remainder` to what they leave of L̂.
  /// Returns the angle turned.
  double turn_basis(Model<Scalar>& model, const Window<Scalar>& window, const detail::SymmetricEigen& spectrum,
                    Index rank, Matrix<Scalar>& remainder) const {
    const int threads = model.threads;
    const double frames = detail::real(detail::informative_frames(window));
    const Matrix<Scalar> axes = detail::narrowed<Scalar>(spectrum.vectors.leftCols(rank));
    const Matrix<Scalar> coefficients = Tall::inner(axes, window.coefficients());
    const Vector<double> variances = spectrum.values.head(rank);

    // Pᵀ L̂ is known, so one step of subspace iteration is P + E A⁺: a single product with the window.
    const Vector<Scalar> weights = (frames * variances).cwiseInverse().template cast<Scalar>();
    const Matrix<Scalar> turn =
        Tall::outer(window.residuals(), Matrix<Scalar>(weights.asDiagonal() * coefficients), threads);
    const double movement = rank > 0 ? static_cast<double>(turn.colwise().norm().maxCoeff()) : 0;
    Matrix<Scalar> basis = turn;
    Tall::add_product(model.basis, axes, 1, basis, threads);
    orthonormalize(basis, threads);

    remainder = window.residuals();
    Tall::add_product(turn, coefficients, -1, remainder, threads);
    // A further step would turn the basis by at most this share of the first.
    const double unexplained =
        static_cast<double>(remainder.squaredNorm()) / frames + spectrum.values.tail(model.rank() - rank).sum();
    if (rank == 0 || (unexplained <= options_.tolerance * variances[rank - 1] && movement < 0.1)) {
      model.basis = std::move(basis);
      model.variances = variances;
      return movement;
    }
    remainder = detail::cleaned_frames(model, window, threads);
    detail::Directions<Scalar> found = detail::iterate_directions<Scalar>(
        remainder, std::move(basis),
        {.wanted = rank, .tolerance = options_.tolerance * std::min(movement, 1.0), .threads = threads});
    found.keep_incoherent(Vector<Scalar>::Zero(model.channels()));
    Tall::add_product(found.basis, found.coefficients, -1, remainder, threads);
    model.basis = std::move(found.basis);
    model.variances = found.variances * (detail::real(window.size()) / frames);
    return movement;
  }

  static double least_new_variance(const Model<Scalar>& model) { return 0.02 * model.weakest_variance; }

  bool take_in_new_directions(Model<Scalar>& model, const Window<Scalar>& window, Index limit,
                              Matrix<Scalar>& remainder) const {
    const Index room = std::min(limit, model.channels()) - model.rank();
    if (room <= 0) return false;
    const detail::Directions<Scalar> found = detail::significant_directions(
        model, window, remainder, {.wanted = room, .floor = least_new_variance(model), .threads = model.threads});
    if (found.size() == 0) return false;
    Tall::add_product(found.basis, found.coefficients, -1, remainder, model.threads);
    detail::append_directions(model.basis, found.basis, model.threads);
    model.variances = detail::concatenated(model.variances, found.variances);
    return true;
  }

  Options options_;
  detail::StepCount steps_;
  bool skipped_ = false;
};

template <class Scalar>
Progress RankSvd<Scalar>::advance(Model<Scalar>& model, const Window<Scalar>& window) {
  const Index frames = detail::informative_frames(window);
  if (frames <= model.rank() || frames < window.size() / 4 || !model.measured())
    return Progress::more;  // Too little to learn from.

  detail::SymmetricEigen spectrum = detail::coefficient_spectrum(window);
  const Index usual = std::max(std::min(model.channels(), window.length()) / 3, model.rank());
  const Index limit = options_.rank.value_or(std::min(usual, options_.max_rank.value_or(usual)));
  const Index rank = std::min(limit, excited(model, spectrum.values, frames));
  if (2 * rank < model.rank() && steps_.taken() == 0 && !skipped_) {  // Perhaps just a frozen feed: wait once.
    skipped_ = true;
    return Progress::more;
  }
  skipped_ = false;

  Matrix<Scalar> remainder;
  const double movement = turn_basis(model, window, spectrum, rank, remainder);
  const bool grew = take_in_new_directions(model, window, limit, remainder);
  model.set_subspace(std::move(model.basis), std::move(model.variances));
  if (!steps_.finish_step(options_.steps, grew ? 1 : movement)) {
    model.noise =
        std::min(model.noise, detail::remainder_noise(window, static_cast<double>(remainder.squaredNorm()), rank));
    return Progress::more;
  }
  const Remainder left = detail::measure_remainder(model, window, remainder, model.rank());
  model.set_subspace(std::move(model.basis), std::move(model.variances), left);
  const double edge = detail::noise_edge(left.noise, model.channels(), frames);
  model.rank_capped = left.peak > std::max(2 * edge, least_new_variance(model)) && model.rank() >= limit;
  return Progress::done;
}

}  // namespace reprocs
