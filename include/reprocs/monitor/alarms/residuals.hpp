#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/event.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/model/level_model.hpp>

namespace reprocs::detail {

/// Reading::sigmas stops here, as a channel's usual residual may be 0.
inline constexpr double most_sigmas = 1e9;

/// Each channel's usual distance from what the others predict, in standard deviations. A slow drift must outrun it, so
/// it is clipped tightly.
class ResidualScale {
 public:
  ResidualScale() = default;
  explicit ResidualScale(Index channels) : variance_(Values::Ones(channels)) { invert(); }

  [[nodiscard]] Index channels() const { return variance_.size(); }
  /// Of the row last read, and signed.
  [[nodiscard]] const Values& sigmas() const { return sigmas_; }
  [[nodiscard]] double sigmas(Index channel, double residual) const {
    return std::min(std::abs(residual) * inverse_[channel], most_sigmas);
  }

  void read(const StandardRow& row) { sigmas_ = row.residuals * inverse_; }

  /// A constant channel's scale waits for it to have a spread.
  void learn(const StandardRow& row, const IndexList& distrusted, double rate) {
    change_ = rate * (row.residuals.square().min(square(clip) * (variance_ + least_variance)) - variance_);
    for (const Index channel : distrusted) change_[channel] = 0;
    in_runs(channels(), [&](Index i) { variance_[i] += row.residuals[i] != 0 ? change_[i] : 0; });
    invert();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("variance", variance_);
    if constexpr (Archive::loading) invert();
  }

 private:
  static constexpr double clip = 4;
  static constexpr double least_variance = 2.5e-5;  // The ridge leaves residuals this large in exact data.

  void invert() { inverse_ = (variance_ + least_variance).sqrt().inverse(); }

  Values variance_;
  Values inverse_;  // Of the scale.

  Values sigmas_;  // Scratch, from here on.
  Values change_;
};

/// Each channel's root mean square distance from the tracker's fit, in its own units: the measure of the tracker's
/// flags.
class MisfitScale {
 public:
  MisfitScale() = default;
  explicit MisfitScale(Index channels) : scale_(Values::Zero(channels)), samples_(scale_) {}

  [[nodiscard]] Index channels() const { return scale_.size(); }

  /// Its `sigmas` is 0 until the scale is known.
  [[nodiscard]] Reading reading(const Evidence& row, Index channel) const {
    const double misfit = std::abs(row.values[channel] - row.fit[channel]);
    const bool measured = samples_[channel] >= least_samples && misfit > 0;
    const double sigmas = misfit < most_sigmas * scale_[channel] ? misfit / scale_[channel] : most_sigmas;
    return {channel, row.values[channel], row.fit[channel], measured ? sigmas : 0};
  }

  /// Outliers that are not far out are the channel's heavy tail, and belong in its scale. The `faulty` do not.
  void learn(const Evidence& row, const IndexList& faulty) {
    if (row.status == Status::warming_up || row.status == Status::undetermined) return;
    misfits_ = (row.values - row.fit).abs();
    rates_.setOnes(channels());
    for (const IndexList* left_out : {&row.missing, &faulty}) {
      for (const Index channel : *left_out) rates_[channel] = 0;
    }
    for (const Index channel : row.outliers) {
      if (misfits_[channel] > tail * scale_[channel]) rates_[channel] = 0;
    }
    if (scale_.minCoeff() == 0) scale_ = (scale_ == 0).select(rates_ * misfits_, scale_);
    samples_ = (samples_ + rates_).min(memory);
    const auto ratios = (misfits_ / scale_.max(std::numeric_limits<double>::min())).min(tail);
    scale_ *= (1 + rates_ / samples_.max(1.0) * (ratios.square() - 1)).sqrt();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("scale", scale_);
    archive("samples", samples_);
    archive.expect(samples_.size() == channels(), "the misfits' scale");
  }

 private:
  static constexpr double least_samples = 16;
  static constexpr double memory = 1024;
  static constexpr double tail = 40;  // In sigmas.

  Values scale_;
  Values samples_;

  Values misfits_;  // Scratch, from here on.
  Values rates_;
};

}  // namespace reprocs::detail
