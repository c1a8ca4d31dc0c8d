#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/recovery/frame_splitter.hpp>
#include <reprocs/stats/model_statistics.hpp>

namespace reprocs::detail {

/// Solves min ‖x‖₁ subject to ‖Ψ(y - x)‖₂ ≤ ξ exactly, in r unknowns. Ignored entries have weight 0.
///
/// The problem is Huber regression, with x = soft(y - Pa, λ). For a fixed active set and signs s, a moves along
/// d = (I - P_Aᵀ P_A)⁻¹ P_Aᵀ s as λ grows, and the λ that meets ξ has a closed form. So each iteration is one Newton
/// step, and the solution is exact once the active set reproduces itself.
template <class Scalar>
class L1Solver {
 public:
  void prepare(const Model<Scalar>& model) {
    for (Vector<Scalar>* vector : {&start_, &residual_, &trial_, &weights_}) vector->setZero(model.channels());
    for (Vector<Scalar>* vector : {&pull_, &drift_, &gradient_, &shift_}) vector->setZero(padded(model.rank()));

    largest_row_ = std::sqrt(static_cast<double>(leverages(model.basis).maxCoeff()));
    reserve_channels(model.channels(), active_, next_active_, excluded_);
    drift_is_current_ = false;
  }

  /// Sets `support` to the entries with |x| > ω, starting from the fit that `splitter` made of `step`.
  void find_support(const Model<Scalar>& model, FrameSplitter<Scalar>& splitter, const Step<Scalar>& step,
                    double noise_bound, double threshold, IndexList& support) {
    begin(model, splitter, step);
    if (start_is_certain(splitter, step, noise_bound, threshold)) {
      support = step.support;
      return;
    }
    iterate(model, splitter, step, noise_bound);
    const Scalar* const residual = residual_.data();
    const auto select_beyond = [&](double limit) {
      const auto cut = static_cast<Scalar>(std::min(limit, static_cast<double>(largest)));
      select(
          model.channels(), [=](Index i) { return std::abs(residual[i]) > cut; }, support);
    };
    select_beyond(threshold + lambda_);
    // Most of a frame cannot be outliers: its noise is above ω, and a fit on what is left would run wild.
    const Index ignored = count(splitter.ignored());
    if (2 * count(support) > model.channels() - ignored - model.rank()) {
      select_beyond(std::max(threshold + lambda_, 5 * robust_scale<Scalar>(residual_, ignored)));
    }
  }

  /// The whole solution. Returns whether it converged; x is then soft(residual(), lambda()).
  bool solve(const Model<Scalar>& model, FrameSplitter<Scalar>& splitter, const Step<Scalar>& step,
             double noise_bound) {
    begin(model, splitter, step);
    return iterate(model, splitter, step, noise_bound);
  }

  [[nodiscard]] const Vector<Scalar>& residual() const { return residual_; }
  [[nodiscard]] double lambda() const { return lambda_; }

 private:
  using Solver = SupportSolver<Scalar>;

  static constexpr Scalar largest = std::numeric_limits<Scalar>::max();
  static constexpr int bold_iterations =
      10;  // After these, λ waits for the active set and every step is line-searched.
  static constexpr int max_iterations = 400;

  void begin(const Model<Scalar>& model, FrameSplitter<Scalar>& splitter, const Step<Scalar>& step) {
    // An object at rest keeps its support and signs, and so its d.
    bool same = drift_is_current_ && active_ == step.support && excluded_ == splitter.excluded();
    const Scalar* const values = splitter.values().data();
    for (const Index i : step.support) {
      const Scalar residual = values[i] - step.low_rank[i];
      same &= std::signbit(residual) == std::signbit(std::exchange(residual_[i], residual));
    }
    inlier_energy_ = splitter.fit().energy();
    if (same) return;
    active_ = step.support;
    excluded_ = splitter.excluded();
    find_drift(model, splitter.fit().solver());
    drift_is_current_ = true;
  }

  /// d, for the signs that residual_ has on the active set.
  void find_drift(const Model<Scalar>& model, Solver& solver) {
    solver.sum_rows(
        model.basis, active_, [this](Index i) { return std::copysign(Scalar{1}, residual_[i]); }, pull_.data());
    drift_ = pull_;
    if (!active_.empty()) solver.solve(drift_.data());
  }

  /// The λ at which the present active set meets ξ: 0 if none does, and `largest` if x = 0 is feasible.
  [[nodiscard]] double meeting_lambda(double noise_bound) const {
    const double slack = square(noise_bound) - inlier_energy_;
    if (slack <= 0) return 0;
    if (active_.empty()) return largest;
    return std::sqrt(slack / (real(count(active_)) + static_cast<double>(drift_.dot(pull_))));
  }

  /// Whether the optimality conditions and the threshold can be confirmed from |P_i d| ≤ ‖P_i‖ ‖d‖ alone.
  bool start_is_certain(FrameSplitter<Scalar>& splitter, const Step<Scalar>& step, double noise_bound,
                        double threshold) const {
    const double lambda = meeting_lambda(noise_bound);
    if (lambda == 0 || active_.empty()) return lambda > 0;
    const double movement = lambda * largest_row_ * static_cast<double>(drift_.norm());
    if (static_cast<double>(splitter.fit().peak()) + movement > lambda) return false;
    Scalar least = largest;
    for (const Index i : step.support) least = std::min(least, std::abs(residual_[i]));
    return static_cast<double>(least) - movement - lambda > threshold;
  }

  bool iterate(const Model<Scalar>& model, FrameSplitter<Scalar>& splitter, const Step<Scalar>& step,
               double noise_bound) {
    Solver& solver = splitter.fit().solver();
    const IndexList& ignored = splitter.ignored();
    drift_is_current_ = false;
    shift_.setZero();
    residual_ = start_ = splitter.values() - step.low_rank;
    for (const Index i : ignored) residual_[i] = start_[i] = 0;
    lambda_ = first_lambda(model, noise_bound, count(ignored));
    if (!classify(residual_) && !adopt_active_set(model, solver, ignored)) return false;
    double too_small = 0;
    double too_large = largest;
    bool stable = false;
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      const bool bold = iteration < bold_iterations;
      const double meeting = meeting_lambda(noise_bound);
      if (stable) (meeting > lambda_ ? too_small : too_large) = lambda_;
      if (bold || stable) {
        lambda_ = std::max(meeting, lambda_ / 2);  // A faster fall activates more rows than a Newton step can handle.
        if (!bold && (lambda_ < too_small || lambda_ > too_large)) lambda_ = std::sqrt(too_small * too_large);
      }
      newton_step(model, ignored);
      stable = classify(trial_);
      if (!stable && (!bold || loss(trial_) > loss(residual_))) search_line();
      residual_.swap(trial_);
      if (stable && std::abs(lambda_ - meeting) <= 1e3 * rounding_noise<Scalar> * lambda_) return true;
      if (!stable && !adopt_active_set(model, solver, ignored)) return false;
    }
    return false;
  }

  /// The λ at which the first fit's residuals, clipped, have norm ξ; or a larger one, if that would clip too many.
  [[nodiscard]] double first_lambda(const Model<Scalar>& model, double noise_bound, Index ignored) const {
    const Scalar* const residual = residual_.data();
    const Index size = residual_.size();
    const Index most = (size - ignored - model.rank() + count(active_)) / 2;
    double lambda = noise_bound / std::sqrt(real(size - ignored));
    for (int step = 0; step < 64; ++step) {
      const auto cut = static_cast<Scalar>(std::min(lambda, static_cast<double>(largest)));
      Index clipped = 0;
      in_runs(size, [&](Index i) { clipped += static_cast<Index>(std::abs(residual[i]) > cut); });
      if (clipped == 0) break;
      const double slack = square(noise_bound) - static_cast<double>(residual_.cwiseAbs().cwiseMin(cut).squaredNorm());
      const double next = std::sqrt(square(lambda) + std::max(slack, 0.0) / real(clipped));
      if (clipped <= most && next < 1.03 * lambda) return next;
      lambda = clipped > most ? std::max(next, 1.5 * lambda) : next;
    }
    return lambda;
  }

  [[nodiscard]] double loss(const Vector<Scalar>& residuals) const {
    const auto lambda = static_cast<Scalar>(lambda_);
    const auto clipped = residuals.cwiseMax(-lambda).cwiseMin(lambda);
    return static_cast<double>(clipped.dot(2 * residuals - clipped));
  }

  /// trial_ becomes y - Pa for the present active set and λ.
  void newton_step(const Model<Scalar>& model, const IndexList& ignored) {
    gradient_ = shift_;
    if (!active_.empty()) gradient_ += static_cast<Scalar>(lambda_) * drift_;
    Products<Scalar>::expand_vector(model.basis, gradient_.data(), trial_.data());
    trial_ = start_ - trial_;
    for (const Index i : ignored) trial_[i] = 0;
  }

  /// Sets next_active_. Returns whether it, with its signs, is the present active set.
  bool classify(const Vector<Scalar>& residuals) {
    const Scalar* const residual = residuals.data();
    const auto lambda = static_cast<Scalar>(lambda_);
    select(
        residuals.size(), [=](Index i) { return std::abs(residual[i]) > lambda; }, next_active_);
    return next_active_ == active_ && std::all_of(active_.begin(), active_.end(), [&](Index i) {
             return std::signbit(residual[i]) == std::signbit(residual_[i]);
           });
  }

  /// Moves trial_ back toward residual_, to where the Huber loss is least.
  void search_line() {
    const auto lambda = static_cast<Scalar>(lambda_);
    trial_ -= residual_;
    const auto slope = [&](Scalar length) {
      return (residual_ + length * trial_).cwiseMax(-lambda).cwiseMin(lambda).dot(trial_);
    };
    Scalar low = 0;
    Scalar high = 1;
    for (int halving = 0; halving < 16; ++halving) {
      const Scalar middle = (low + high) / 2;
      (slope(middle) < 0 ? low : high) = middle;
    }
    trial_ = residual_ + high * trial_;
    classify(trial_);
  }

  /// Sets up the equations for next_active_, raising λ if that leaves too few rows to determine them.
  bool adopt_active_set(const Model<Scalar>& model, Solver& solver, const IndexList& ignored) {
    for (int attempt = 0;; ++attempt) {
      unite(ignored, next_active_, excluded_);
      if (solver.refactor(model.basis, excluded_)) break;
      if (attempt == 64) return false;
      lambda_ *= 1.25;
      classify(residual_);
    }
    active_.swap(next_active_);
    weights_ = start_;
    for (const Index i : active_) weights_[i] = 0;
    Products<Scalar>::project_vector(model.basis, weights_.data(), gradient_.data());
    shift_ = gradient_;
    solver.solve(shift_.data());
    inlier_energy_ = std::max(0.0, static_cast<double>(weights_.squaredNorm() - shift_.dot(gradient_)));
    find_drift(model, solver);
    return true;
  }

  double largest_row_ = 0;    // max ‖P_i‖.
  double inlier_energy_ = 0;  // Of the least-squares residual off the active set.
  double lambda_ = 0;
  bool drift_is_current_ = false;
  IndexList active_;
  IndexList next_active_;
  IndexList excluded_;
  Vector<Scalar> start_;  // y - Pa of the first fit. Later fits are corrections to it.
  Vector<Scalar> residual_;
  Vector<Scalar> trial_;
  Vector<Scalar> weights_;
  Vector<Scalar> pull_;   // P_Aᵀ s.
  Vector<Scalar> drift_;  // d.
  Vector<Scalar> shift_;  // The least-squares correction for the present active set.
  Vector<Scalar> gradient_;
};

}  // namespace reprocs::detail
