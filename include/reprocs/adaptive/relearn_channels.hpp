#pragma once

#include <algorithm>
#include <cstdint>

#include <reprocs/adaptive/robust_fit.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/core/model.hpp>

namespace reprocs::detail {

enum class Relearning : std::uint8_t {
  new_normal,  ///< What were outliers are now the truth.
  overdue,     ///< The model knows the channel badly or not at all.
  on_trial,    ///< The new fit is kept only if its noise is sharply lower.
};

/// The channels that the model explains far worse than most. Their outliers may have been taken for noise.
template <class Scalar>
IndexList poorly_fitted_channels(const Model<Scalar>& model) {
  const Vector<Scalar> spreads = modelled_spreads(model);
  const Scalar limit = median(spreads) / 10;
  IndexList channels;
  select(
      spreads.size(), [&](Index i) { return spreads[i] < limit; }, channels);
  return channels;
}

/// The channels that vary, but by `factor` times less than the noise that the model gives them. It is blind to them.
template <class Scalar>
IndexList drowned_channels(const Model<Scalar>& model, const History<Scalar>& history, Scalar factor) {
  const Scalar* const first = history.values(0).data();
  const Scalar* const last = history.values(history.size() - 1).data();
  const Scalar* const scale = model.scale.data();
  IndexList channels;
  select(
      model.channels(), [=](Index i) { return factor * std::abs(first[i] - last[i]) < scale[i]; }, channels);
  std::erase_if(channels, [&](Index i) {
    const Scalar rounding = 1000 * static_cast<Scalar>(rounding_noise<Scalar>) * std::abs(last[i]);
    Index faint = 0;
    for (Index t = 1; t < 16; ++t) {
      const Scalar step = std::abs(history.values(t * history.size() / 16)[i] - first[i]);
      faint += static_cast<Index>(step > 0 && factor * step < scale[i]);
    }
    return faint < 10 || scale[i] < rounding;
  });
  return channels;
}

/// Fits the mean, basis row and noise of these channels afresh to the last `frames` frames, and leaves the others.
/// Returns whether the model changed.
template <class Scalar>
bool relearn_channels(Model<Scalar>& model, const History<Scalar>& history, Index frames, const IndexList& channels,
                      Relearning reason) {
  const Index rank = model.rank();
  const int threads = model.threads;
  Matrix<Scalar> factors(frames, rank + 1);
  factors.col(0).setOnes();
  factors.rightCols(rank) =
      narrowed<Scalar>(RobustFit<Scalar>(history, frames, rank, threads).start_from(model, channels, true));
  const Matrix<double> factor = orthonormalize(factors);

  ChannelTable<Scalar> table(history, frames, channels);
  Vector<Scalar> noise(table.size());
  Matrix<Scalar> loadings;
  for (Index k = 0; reason == Relearning::new_normal && k < table.size(); ++k) table.exclude_only_gross(k);
  for (int step = 0; step < 8; ++step) {
    loadings = table.regress(factors);
    table.subtract_fit(Vector<Scalar>::Zero(table.size()), factors, loadings);
    for (Index k = 0; k < table.size(); ++k) {
      noise[k] = table.judge(k, Vector<Scalar>::Ones(frames), rank + 1, static_cast<Scalar>(rounding_noise<Scalar>));
    }
  }

  const Matrix<double> slopes = Small::product(upper_inverse(factor), widened(loadings));
  const Vector<double> sigmas = model.variances.cwiseSqrt();
  Matrix<Scalar> rows = model.basis * sigmas.template cast<Scalar>().asDiagonal();
  Vector<Scalar> spread = model.scale.cwiseProduct(modelled_spreads(model));
  IndexList adopted;
  for (Index k = 0; k < table.size(); ++k) {
    const auto& channel = table.channel(k);
    const Index i = at(channels, k);
    const bool better =
        table.inliers(k) >= frames / 2 && !channel.constant && 4 * channel.unit * noise[k] < model.scale[i];
    if (reason == Relearning::on_trial && !better) continue;
    adopted.push_back(k);
    model.mean[i] = channel.center + channel.unit * static_cast<Scalar>(slopes(0, k));
    model.scale[i] = channel.unit * noise[k];
    spread[i] = channel.constant ? 0 : channel.unit;
  }
  if (adopted.empty()) return false;
  const Vector<Scalar> floors = noise_floors<Scalar>(model.scale, spread, model.mean);
  for (const Index k : adopted) {
    const Index i = at(channels, k);
    model.scale[i] = std::max(model.scale[i], floors[i]);
    const auto units = static_cast<double>(table.channel(k).unit / model.scale[i]);
    for (Index j = 0; j < rank; ++j) rows(i, j) = static_cast<Scalar>(units * slopes(j + 1, k) * sigmas[j]);
    std::erase(model.unlearned, i);
  }
  set_principal_axes<Scalar>(model, std::move(rows), Matrix<double>::Identity(rank, rank), threads);
  return true;
}

}  // namespace reprocs::detail
