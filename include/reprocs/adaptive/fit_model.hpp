#pragma once

#include <algorithm>
#include <utility>

#include <reprocs/adaptive/channel_fit.hpp>
#include <reprocs/adaptive/principal_axes.hpp>
#include <reprocs/adaptive/robust_fit.hpp>
#include <reprocs/core/finite.hpp>

namespace reprocs::detail {

/// Whether every number in a model is in range. Data whose size swings by dozens of orders of magnitude can overflow a
/// fit.
template <class Scalar>
bool in_range(const Model<Scalar>& model) {
  const auto finite = [](const auto& values) { return all_finite(values.data(), values.size()); };
  return finite(model.basis) && finite(model.mean) && finite(model.scale) && finite(model.variances) &&
         model.scale.minCoeff() > 0 && model.strongest_variance() < square(largest_safe<Scalar> / 100);
}

/// Fits a whole model to the history's last frames.
///
/// The frames' factors come from a sample of the channels, and the others are regressed on them a tile at a time. So a
/// wide history is never copied, and is read only a few times.
template <class Scalar>
class ModelFit {
 public:
  ModelFit(const History<Scalar>& history, Index frames, Index max_rank, int threads)
      : span_{&history, frames},
        max_rank_(std::min(max_rank, identifiable_rank(history.channels()))),
        threads_(threads) {}

  /// Starts from `model`, which must outlive this. The `hidden` channels have too few inliers to be fitted, so their
  /// loadings come from it.
  void start_from(const Model<Scalar>& model, IndexList hidden) {
    earlier_ = &model;
    hidden_ = std::move(hidden);
  }

  /// Ignores the history's outlier flags on these channels.
  void forgive(IndexList channels) { span_.forgiven = std::move(channels); }

  /// If the fit overflows, the model is just each channel's centre and spread.
  Model<Scalar> run() {
    Model<Scalar> model = fit();
    if (in_range(model)) return model;
    max_rank_ = 0;
    earlier_ = nullptr;
    hidden_.clear();
    return fit();
  }

  /// The channels that had to follow the earlier model.
  [[nodiscard]] const IndexList& hidden() const { return hidden_; }

  /// Whether the sample was fitted to rounding error.
  [[nodiscard]] bool exact() const { return exact_; }

 private:
  static constexpr Index least_sample = 256;
  static constexpr Index sample_per_direction = 5;
  static constexpr double hidden_error = 0.25;  // What a hidden channel is assumed to be off by, of its spread.

  [[nodiscard]] Index channels() const { return span_.history->channels(); }

  Model<Scalar> fit() {
    IndexList visible;
    subtract(all_channels(channels()), hidden_, visible);
    const IndexList sample = evenly_chosen(visible, std::max(least_sample, sample_per_direction * max_rank_));
    span_.loud.clear();
    ChannelTable<Scalar> table(span_, sample);
    span_.loud = table.loud_frames();
    if (!span_.loud.empty()) table = ChannelTable<Scalar>(span_, sample);

    RobustFit<Scalar> robust(table, std::min(max_rank_, identifiable_rank(count(sample))), threads_);
    const Matrix<double> earlier_coefficients = earlier_ ? robust.start_from(*earlier_, sample) : Matrix<double>();
    const Factors<Scalar> factors = robust.run();

    Model<Scalar> model;
    ChannelFit<Scalar> whole(channels(), factors.rank());
    const auto take = [&](const ChannelTable<Scalar>& part, const IndexList& list, const ChannelFit<Scalar>& fitted) {
      for (Index k = 0; k < part.size(); ++k) {
        whole.adopt(at(list, k), fitted, k);
        if (part.frames() - count(part.channel(k).gaps) < least_observed(factors.rank()))
          model.unlearned.push_back(at(list, k));
      }
    };
    ChannelFit<Scalar> sampled = fit_channels(table, factors, 1);
    sampled.noise.array() /= robust.unfitted().array().sqrt();
    take(table, sample, sampled);
    IndexList rest;
    subtract(visible, sample, rest);
    for_each_tile(rest, [&](const IndexList& tile) {
      table = ChannelTable<Scalar>(span_, tile);
      take(table, tile, fit_channels(table, factors));
    });
    carry_over(earlier_coefficients, factors, whole);
    exact_ = robust.exact() && hidden_.empty();
    std::sort(model.unlearned.begin(), model.unlearned.end());

    model.threads = threads_;
    model.mean = std::move(whole.mean);
    model.scale = whole.noise.cwiseMax(noise_floors<Scalar>(whole.noise, whole.spread, model.mean));
    whole.loadings.array().colwise() /= model.scale.array();
    model.noise = 1;
    model.noise_correlation = robust.noise_correlation();
    model.residual_peak = noise_edge(1, channels(), (factors.weights.array() > 0).count());
    model.rank_capped = robust.capped();
    set_principal_axes<Scalar>(model, std::move(whole.loadings),
                               Matrix<double>::Identity(factors.rank(), factors.rank()));
    return model;
  }

  [[nodiscard]] Index least_observed(Index rank) const {
    return std::min(std::max<Index>(entries_to_fit(rank), 8), (span_.frames + 1) / 2);
  }

  /// Expresses the earlier model's rows for the hidden channels in the new factors. A forgiven one keeps a fit of its
  /// own instead, if that is closer.
  void carry_over(const Matrix<double>& coefficients, const Factors<Scalar>& factors, ChannelFit<Scalar>& whole) {
    if (hidden_.empty()) return;
    const Matrix<double> inputs = widened(factors.values);
    const Matrix<double> slopes =
        Small::product(small_inverse(Small::inner(inputs, inputs)), Small::inner(inputs, coefficients));
    for (const Index i : hidden_) {
      const Vector<double> row = Small::outer(slopes, rows_of(earlier_->basis, i, 1).template cast<double>());
      const Scalar unit = earlier_->scale[i];
      const double spread = row.head(factors.rank()).norm();
      whole.mean[i] = earlier_->mean[i] + unit * static_cast<Scalar>(row[factors.rank()]);
      for (Index j = 0; j < factors.rank(); ++j) whole.loadings(i, j) = unit * static_cast<Scalar>(row[j]);
      whole.spread[i] = unit * static_cast<Scalar>(spread);
      whole.noise[i] = unit * static_cast<Scalar>(std::max(earlier_->noise, hidden_error * spread));
    }
    IndexList explained;
    for_each_tile(span_.forgiven, [&](const IndexList& tile) {
      ChannelTable<Scalar> table(span_, tile);
      const ChannelFit<Scalar> own = fit_channels(table, factors);
      for (Index k = 0; k < table.size(); ++k) {
        if (table.inliers(k) < entries_to_fit(factors.rank()) + factors.rank() || table.channel(k).constant ||
            !(own.noise[k] < whole.noise[at(tile, k)]))
          continue;
        whole.adopt(at(tile, k), own, k);
        explained.push_back(at(tile, k));
      }
    });
    subtract(IndexList(hidden_), explained, hidden_);
  }

  HistorySpan<Scalar> span_;
  Index max_rank_;
  int threads_;
  const Model<Scalar>* earlier_ = nullptr;
  IndexList hidden_;
  bool exact_ = false;
};

}  // namespace reprocs::detail
