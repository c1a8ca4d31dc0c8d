#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/adaptive/channel_fit.hpp>
#include <reprocs/adaptive/principal_axes.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/core/model.hpp>

namespace reprocs::detail {

/// The channels that vary, but `depth` times less than the noise that the model gives them. It is blind to them.
template <class Scalar>
IndexList drowned_channels(const Model<Scalar>& model, const History<Scalar>& history, Scalar depth) {
  constexpr Index samples = 16;
  const Scalar* const first = history.values(0).data();
  const Scalar* const last = history.values(history.size() - 1).data();
  const Scalar* const scale = model.scale.data();
  IndexList channels;
  select(
      model.channels(), [=](Index i) { return depth * std::abs(first[i] - last[i]) < scale[i]; }, channels);
  std::erase_if(channels, [&](Index i) {
    Index faint = 0;
    for (Index k = 1; k < samples; ++k) {
      const Scalar step = std::abs(history.values(k * history.size() / samples)[i] - first[i]);
      faint += static_cast<Index>(step > 0 && depth * step < scale[i]);
    }
    return 3 * faint < 2 * samples || scale[i] < 1000 * static_cast<Scalar>(rounding_noise<Scalar>) * std::abs(last[i]);
  });
  return channels;
}

/// Fits single channels afresh to the latest frames, and leaves the others as they are.
template <class Scalar>
class Relearner {
 public:
  /// `inputs` holds the regressors of the history's last frames, as columns.
  Relearner(Model<Scalar>& model, const History<Scalar>& history, const Matrix<double>& inputs)
      : model_(&model),
        span_{&history, inputs.cols()},
        factors_{narrowed<Scalar>(inputs.transpose()), inputs.row(model.rank()).transpose().template cast<Scalar>()},
        fit_(model.channels(), model.rank()) {
    fit_.mean = model.mean;
    fit_.loadings = model.scale.asDiagonal() * scaled_basis(model);
    fit_.noise = model.scale;
    fit_.spread = model.scale.cwiseProduct(modelled_spreads(model));
  }

  /// For channels that the model knows badly or not at all. With `forgive`, what were outliers are now the truth.
  /// Returns those that had enough readings.
  IndexList replace(const IndexList& channels, bool forgive) {
    IndexList replaced;
    span_.forgiven = forgive ? channels : IndexList();
    each_fit(channels, [&](Index i, const ChannelFit<Scalar>& fresh, Index k, bool /*whole*/) {
      fit_.adopt(i, fresh, k);
      changed_ = true;
      replaced.push_back(i);
    });
    return replaced;
  }

  /// For channels that miss their fit. One that the others explain far better now gets that fit.
  void try_afresh(const IndexList& channels) {
    span_.forgiven.clear();
    const auto gain = static_cast<Scalar>(least_gain * wander(model_->noise_correlation));
    each_fit(channels, [&](Index i, const ChannelFit<Scalar>& fresh, Index k, bool whole) {
      const bool exact = exact_gain * fresh.noise[k] < fresh.spread[k];  // Then what it leaves out are outliers.
      if (!(whole || exact) || !(gain * fresh.noise[k] < std::min(present_miss(i), fresh.spread[k]))) return;
      fit_.adopt(i, fresh, k);
      changed_ = true;
    });
  }

  /// For channels that have left the range that the model gave them, as a pump does when it first starts.
  void widen_noise(const IndexList& channels) {
    for (const Index i : channels) {
      const Scalar miss = present_miss(i);
      if (!(miss > least_gain * fit_.noise[i])) continue;
      fit_.noise[i] = miss;
      fit_.spread[i] = std::max(fit_.spread[i], miss);
      changed_ = true;
    }
  }

  [[nodiscard]] bool changed() const { return changed_; }

  /// Puts the new fits into the model. Returns the matrix that takes its old regressors to the new.
  Matrix<double> commit() {
    Model<Scalar>& model = *model_;
    const Vector<Scalar> floors = noise_floors<Scalar>(fit_.noise, fit_.spread, fit_.mean);
    model.mean = fit_.mean;
    model.scale = fit_.noise.cwiseMax(floors);
    fit_.loadings.array().colwise() /= model.scale.array();
    return set_principal_axes<Scalar>(model, std::move(fit_.loadings),
                                      Matrix<double>::Identity(model.rank(), model.rank()));
  }

 private:
  static constexpr double whole_share = 0.95;  // Of the readings. A fit to fewer has found one state of two.
  static constexpr Scalar exact_gain = 1e4F;
  static constexpr Scalar least_gain = 4;  // As a ratio of noises. Overfitting so few frames gains less.

  template <class Use>
  void each_fit(const IndexList& channels, const Use& use) {
    const Index needed = std::max(entries_to_fit(factors_.rank()) + factors_.rank(), span_.frames / 2);
    if (span_.frames < needed) return;
    for_each_tile(channels, [&](const IndexList& tile) {
      ChannelTable<Scalar> table(span_, tile);
      const ChannelFit<Scalar> fresh = fit_channels(table, factors_);
      for (Index k = 0; k < table.size(); ++k) {
        const Index readings = table.channel(k).readings;
        if (readings >= needed) use(at(tile, k), fresh, k, real(table.inliers(k)) >= whole_share * real(readings));
      }
    });
  }

  /// The root mean square by which the model misses the readings that were not replaced.
  [[nodiscard]] Scalar present_miss(Index i) const {
    const History<Scalar>& history = *span_.history;
    const Vector<Scalar> loadings = rows_of(fit_.loadings, i, 1).transpose();
    Vector<Scalar> fitted(span_.frames);
    Products<Scalar>::expand_vector(factors_.values.leftCols(factors_.rank()), loadings.data(), fitted.data());
    Vector<Scalar> misses = Vector<Scalar>::Zero(span_.frames);
    for (Index t = 0, position = history.size() - span_.frames; t < span_.frames; ++t, ++position) {
      if (factors_.weights[t] > 0 && is_reading(history.entries(position)[i])) {
        misses[t] = history.values(position)[i] - fit_.mean[i] - fitted[t];
      }
    }
    const Scalar largest = std::max(misses.cwiseAbs().maxCoeff(), smallest_scale<Scalar>);
    return largest * ((misses / largest).norm() / std::sqrt(static_cast<Scalar>(span_.frames)));
  }

  Model<Scalar>* model_;
  HistorySpan<Scalar> span_;
  Factors<Scalar> factors_;
  ChannelFit<Scalar> fit_;
  bool changed_ = false;
};

}  // namespace reprocs::detail
