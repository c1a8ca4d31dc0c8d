#pragma once

#include <algorithm>

#include <reprocs/core/history.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/linalg/robust_fit.hpp>

namespace reprocs::detail {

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

/// Fits the mean, basis row and noise of these channels afresh to the last `frames` frames, and leaves the others.
/// With `only_if_better`, so is any whose noise does not fall sharply. Returns whether the model changed.
template <class Scalar>
bool relearn_channels(Model<Scalar>& model, const History<Scalar>& history, Index frames, const IndexList& channels,
                      bool only_if_better, int threads) {
  const Index rank = model.rank();
  Matrix<Scalar> factors(frames, rank + 1);
  factors.col(0).setOnes();
  factors.rightCols(rank) =
      narrowed<Scalar>(RobustFit<Scalar>(history, frames, rank, threads).start_from(model, channels));
  const Matrix<double> factor = orthonormalize(factors);

  ChannelTable<Scalar> table(history, frames, channels);
  Vector<Scalar> noise(table.size());
  Matrix<Scalar> loadings;
  for (Index k = 0; k < table.size(); ++k) table.exclude_only_gross(k);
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
    if (only_if_better && !better) continue;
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
