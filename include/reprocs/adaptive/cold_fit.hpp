#pragma once

#include <reprocs/adaptive/channel_table.hpp>
#include <reprocs/adaptive/robust_fit.hpp>
#include <reprocs/core/finite.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/core/model.hpp>

namespace reprocs::detail {

/// Whether every number in a model with a scale is in range. Data whose size swings by dozens of orders of magnitude
/// can overflow a fit.
template <class Scalar>
bool in_range(const Model<Scalar>& model) {
  const auto finite = [](const auto& values) { return all_finite(values.data(), values.size()); };
  return finite(model.basis) && finite(model.mean) && finite(model.scale) && finite(model.variances) &&
         model.scale.minCoeff() > 0 && model.strongest_variance() < square(largest_safe<Scalar> / 100);
}

/// A fit from nothing, or just each channel's centre and spread if that overflows.
template <class Scalar>
Model<Scalar> cold_fit(const History<Scalar>& history, Index frames, Index max_rank, int threads) {
  Model<Scalar> model = RobustFit<Scalar>(history, frames, max_rank, threads).run();
  if (in_range(model)) return model;
  const ChannelTable<Scalar> table(history, frames, all_channels(history.channels()));
  model.basis.resize(table.size(), 0);
  model.variances.resize(0);
  for (Index i = 0; i < table.size(); ++i) {
    model.mean[i] = table.channel(i).center;
    model.scale[i] = table.channel(i).unit;
  }
  return model;
}

}  // namespace reprocs::detail
