#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <reprocs/linalg/small_cholesky.hpp>
#include <reprocs/video/survey.hpp>

namespace reprocs::video {

/// Finds a frame's background by reweighted least squares on about 1,500 cells, whatever the frame's size.
class BackgroundFit {
 public:
  void prepare(const SceneModel& model) {
    const Index terms = model.rank() + fixed_terms;
    if (terms == solution_.size() && model.grid == grid_) return;
    grid_ = model.grid;
    solution_.resize(terms);
    sums_.resize(pack_size, terms * (terms + 3) / 2);
    cholesky_ = detail::SmallCholesky<double>(terms);
  }

  /// `seen` is 0 at the frame's gaps, and 1 elsewhere.
  void fit(const SceneModel& model, const float* frame, const Plane& seen, const Survey& survey) {
    misfits_.resize(detail::count(survey.samples()) * pack_size);
    solution_.setZero();
    for (int round = 0; round < rounds; ++round) {
      measure_misfits(model, frame, seen, survey, round == 0);
      misfit_ = misfit_scale(seen, survey);
      sum_normal_equations(model, frame, seen, survey);
      solve(model);
    }
  }

  /// The learned directions' coefficients come first.
  [[nodiscard]] const Vector<float>& solution() const { return solution_; }

  /// How far the fit is off over the whole frame, as a multiple of the noise variance. At least 1.
  [[nodiscard]] float misfit() const { return misfit_; }

  /// One colour of the fitted background, in the pack that starts at `cell`.
  [[nodiscard]] Pack background_at(const SceneModel& model, Index cell, Index colour) const {
    const Index stride = grid_.stride();
    const Index entry = colour * stride + cell;
    const float* fixed = &solution_[model.rank()];
    Pack sum = pack(&model.mean[entry]) * (1 + fixed[0]) + fixed[1];
    for (Index k = 0; k < 3; ++k) sum += pack(&model.slopes[k * stride + cell]) * fixed[2 + k];
    for (Index k = 0; k < model.rank(); ++k) sum += pack(&model.basis(entry, k)) * solution_[k];
    return sum;
  }

 private:
  static constexpr Index fixed_terms = 5;  // Gain, offset and the three slopes, after the learned directions.
  static constexpr int rounds = 3;
  static constexpr float distrusted_weight = 0.02F;  // Not 0, so that a fit remains when objects cover all.
  static constexpr float outlier_misfit = 6.0F;      // The misfit at which a cell keeps a quarter of its weight.
  /// Neighbouring cells' errors are correlated, so the priors get more weight than against independent samples.
  static constexpr float prior_weight = 5.0F;
  /// Prior variances of the gain, the offset in grey levels, and the three motions in cells.
  static constexpr std::array<double, fixed_terms> fixed_variances{0.1, 100, 0.1, 0.1, 0.1};

  /// Squared residuals in units of noise: against the last frame's background at first, and then against the fit.
  [[gnu::flatten]] void measure_misfits(const SceneModel& model, const float* frame, const Plane& seen,
                                        const Survey& survey, bool first) {
    float* misfit = misfits_.data();
    for (const Survey::Sample& sample : survey.samples()) {
      const Index cell = sample.cell;
      Pack sum = Pack::Zero();
      for (Index colour = 0; colour < 3; ++colour) {
        const Index entry = colour * grid_.stride() + cell;
        const Pack expected = first ? Pack(pack(&model.background[entry])) : background_at(model, cell, colour);
        sum += (pack(frame + entry) - expected).square();
      }
      pack(misfit) = sum * pack(&seen[cell]) / (3 * model.noise_from(cell));
      misfit += pack_size;
    }
  }

  /// Above 1 when the whole frame is off, as after a light switch, so that not every cell becomes an outlier.
  [[nodiscard]] float misfit_scale(const Plane& seen, const Survey& survey) {
    const bool familiar_only = survey.glimpsed();
    const Index spacing = familiar_only ? 5 : 13;  // About 100 cells either way.
    typical_.clear();
    for (Index i = 0; i < misfits_.size(); i += spacing) {
      const Survey::Sample& sample = detail::at(survey.samples(), i / pack_size);
      if (seen[sample.cell + i % pack_size] > 0 && (sample.familiar || !familiar_only)) typical_.push_back(misfits_[i]);
    }
    return std::max(1.0F, quantile(typical_, lower_third) / lower_third);
  }

  [[gnu::flatten]] void sum_normal_equations(const SceneModel& model, const float* frame, const Plane& seen,
                                             const Survey& survey) {
    const Index stride = grid_.stride();
    const auto rank = static_cast<std::size_t>(model.rank());
    const auto terms = static_cast<std::size_t>(solution_.size());
    std::array<std::array<Pack, 3>, VideoOptions::max_rank + fixed_terms + 1> columns;  // The last is the target.
    const float* misfit = misfits_.data();
    sums_.setZero();
    for (const Survey::Sample& sample : survey.samples()) {
      const Index cell = sample.cell;
      for (std::size_t colour = 0; colour < 3; ++colour) {
        const Index entry = static_cast<Index>(colour) * stride + cell;
        std::size_t term = 0;
        for (Index k = 0; k < model.rank(); ++k) columns[term++][colour] = pack(&model.basis(entry, k));
        columns[term++][colour] = pack(&model.mean[entry]);
        columns[term++][colour].setOnes();
        for (Index k = 0; k < 3; ++k) columns[term++][colour] = pack(&model.slopes[k * stride + cell]);
        columns[term][colour] = pack(frame + entry) - columns[rank][colour];
      }
      const float in_view = sample.foreign && survey.crowded() ? 0 : 1;
      const Pack excess = (1 + pack(misfit) * (1 / (misfit_ * outlier_misfit))).square();
      const Pack weight = pack(&seen[cell]) * (in_view * pack(&model.trust[cell])).max(distrusted_weight) /
                          (excess * model.noise_from(cell) * misfit_);
      misfit += pack_size;
      float* sum = sums_.data();
      for (std::size_t i = 0; i < terms; ++i) {
        const Pack blue = weight * columns[i][0];
        const Pack green = weight * columns[i][1];
        const Pack red = weight * columns[i][2];
        for (std::size_t j = i; j <= terms; ++j, sum += pack_size) {
          pack(sum) += blue * columns[j][0] + green * columns[j][1] + red * columns[j][2];
        }
      }
    }
  }

  void solve(const SceneModel& model) {
    const Index terms = solution_.size();
    std::array<double, VideoOptions::max_rank + fixed_terms> target{};
    Matrix<double>& gram = cholesky_.matrix();
    Index sum = 0;
    for (Index i = 0; i < terms; ++i) {
      for (Index j = i; j < terms; ++j) gram(j, i) = pack(&sums_(0, sum++)).sum();
      detail::at(target, i) = pack(&sums_(0, sum++)).sum();
      const double variance = i < model.rank() ? model.variances[i] : detail::at(fixed_variances, i - model.rank());
      gram(i, i) = gram(i, i) * (1 + 1e-5) + prior_weight / variance;  // The margin covers the sums' rounding.
    }
    if (!cholesky_.factor(0)) return;
    cholesky_.solve(target.data());
    for (Index i = 0; i < terms; ++i) solution_[i] = static_cast<float>(detail::at(target, i));
  }

  Grid grid_;
  Plane misfits_;
  std::vector<float> typical_;
  Matrix<float> sums_;  // One pack per entry of the normal equations' upper triangle and right side.
  detail::SmallCholesky<double> cholesky_;
  Vector<float> solution_;
  float misfit_ = 1;
};

}  // namespace reprocs::video
