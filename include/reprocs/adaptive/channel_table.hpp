#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include <reprocs/adaptive/inlier_solver.hpp>
#include <reprocs/core/history.hpp>
#include <reprocs/linalg/index_sets.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/stats/model_statistics.hpp>
#include <reprocs/stats/robust_scale.hpp>

namespace reprocs::detail {

/// The frames that a fit is made to.
template <class Scalar>
struct HistorySpan {
  const History<Scalar>* history;
  Index frames;          ///< The last so many.
  IndexList forgiven{};  ///< Channels whose flags in the history are ignored.
  IndexList loud{};      ///< Frames that set the channels' units: see ChannelTable::loud_frames().
};

/// Calls use(tile) for runs of channels whose table fits the cache.
template <class Use>
void for_each_tile(const IndexList& channels, const Use& use) {
  constexpr Index tile = 256;
  for (Index first = 0; first < count(channels); first += tile) {
    use(IndexList(channels.begin() + first, channels.begin() + std::min(first + tile, count(channels))));
  }
}

/// Recent frames laid out channel by channel, each channel in units of its own robust spread about its median, with
/// the entries that are missing or thought to be outliers. It does the per-channel half of a robust fit.
template <class Scalar>
class ChannelTable {
 public:
  struct Channel {
    Scalar center = 0;
    Scalar unit = 1;
    bool constant = false;
    Index readings = 0;  ///< How many entries were neither missing nor flagged as outliers.
    IndexList gaps;      ///< Positions of frames.
    IndexList excluded;  ///< The gaps and the outliers.
  };

  /// Entries count as outliers if the history says so, or if they are gross.
  ChannelTable(const HistorySpan<Scalar>& span, const IndexList& channels)
      : values_(span.frames, count(channels)),
        work_(span.frames, count(channels)),
        moves_(span.frames, count(channels)),
        channels_(channels.size()) {
    const History<Scalar>& history = *span.history;
    const Index frames = span.frames;
    Matrix<std::uint8_t> entries(frames, count(channels));
    constexpr Index tile = 64;
    for (Index first = 0; first < size(); first += tile) {
      for (Index t = 0; t < frames; ++t) {
        const Scalar* values = history.values(history.size() - frames + t).data();
        const std::uint8_t* kinds = history.entries(history.size() - frames + t).data();
        for (Index i = first; i < std::min(first + tile, size()); ++i) {
          values_(t, i) = values[at(channels, i)];
          entries(t, i) = kinds[at(channels, i)];
        }
      }
    }
    for (Index i = 0; i < size(); ++i) {
      if (contains(span.forgiven, at(channels, i))) {
        std::replace(entries.col(i).begin(), entries.col(i).end(), Entry::outlier, Entry::kept);
      }
      in_runs(frames - 1, [moves = &moves_(0, i), values = &values_(0, i)](Index t) {
        moves[t + 1] = values[t + 1] != values[t] ? 1 : 0;
      });
      standardize(i, entries.col(i).data(), span.loud);
    }
  }

  [[nodiscard]] Index size() const { return values_.cols(); }
  [[nodiscard]] Index frames() const { return values_.rows(); }
  [[nodiscard]] const Channel& channel(Index i) const { return at(channels_, i); }
  [[nodiscard]] Index inliers(Index i) const { return frames() - count(channel(i).excluded); }

  [[nodiscard]] double excluded_share() const {
    Index total = 0;
    for (Index i = 0; i < size(); ++i) total += inliers(i);
    return 1 - real(std::max<Index>(total, 1)) / real(size() * frames());
  }

  /// Frames by channels: what mask() or subtract_fit() last left there.
  [[nodiscard]] Matrix<Scalar>& work() { return work_; }

  /// Each channel's rounding error, in its own units.
  [[nodiscard]] Vector<Scalar> rounding() const { return floors(Vector<Scalar>::Zero(size())); }

  /// noise_floors(), in the channels' own units.
  [[nodiscard]] Vector<Scalar> floors(const Vector<Scalar>& noise) const {
    Vector<Scalar> units(size());
    Vector<Scalar> centers(size());
    Vector<Scalar> spreads(size());
    for (Index i = 0; i < size(); ++i) {
      units[i] = channel(i).unit;
      centers[i] = channel(i).center;
      spreads[i] = channel(i).constant ? 0 : channel(i).unit;
    }
    return noise_floors<Scalar>(noise.cwiseProduct(units), spreads, centers).cwiseQuotient(units);
  }

  /// The frames in which most channels are gross, if they are more than a few. Outliers are a minority, so these are
  /// what the channels do when they are not at rest, as by day in a solar plant. A logger's error value repeats.
  [[nodiscard]] IndexList loud_frames() const {
    using Counts = Eigen::Array<Index, Eigen::Dynamic, 1>;
    const Index later = frames() - 1;
    Counts moving = Counts::Zero(later);
    for (Index i = 0; i < size(); ++i) {
      const auto values = values_.col(i).array();
      moving += (values.tail(later).abs() > gross && moves_.col(i).tail(later).array() != 0).template cast<Index>();
    }
    IndexList loud;
    for (Index t = 0; t < later; ++t) {
      if (2 * moving[t] > std::max<Index>(size(), 2)) loud.push_back(t + 1);
    }
    return real(count(loud)) > least_loud_share * real(frames()) ? loud : IndexList();
  }

  /// work() becomes the values less `offsets`, and zero where excluded.
  void mask(const Vector<Scalar>& offsets) {
    for (Index i = 0; i < size(); ++i) mask(i, offsets[i]);
  }

  /// Each channel's least-squares coefficients on the solver's factors, from its own inliers.
  Matrix<Scalar> regress(InlierSolver<Scalar>& solver) {
    mask(Vector<Scalar>::Zero(size()));
    Matrix<Scalar> loadings = Products<Scalar>::inner(solver.basis(), work_);
    for (Index i = 0; i < size(); ++i) solver.solve(channel(i).excluded, loadings.col(i).data());
    return loadings;
  }

  /// regress() and subtract_fit() for one channel.
  void refit(Index i, InlierSolver<Scalar>& solver, Scalar* loadings) {
    mask(i, 0);
    Products<Scalar>::project_vector(solver.basis(), work_.col(i).data(), loadings);
    solver.solve(channel(i).excluded, loadings);
    Products<Scalar>::expand_vector(solver.basis(), loadings, work_.col(i).data());
    work_.col(i) = values_.col(i) - work_.col(i);
    for (const Index t : channel(i).gaps) work_(t, i) = 0;
  }

  /// work() becomes the residuals, outliers' included: values - offsets - factors * loadings.
  void subtract_fit(const Vector<Scalar>& offsets, const Matrix<Scalar>& factors, const Matrix<Scalar>& loadings) {
    work_ = values_.rowwise() - offsets.transpose();
    Products<Scalar>::add_product(factors, loadings, -1, work_);
    for (Index i = 0; i < size(); ++i) {
      for (const Index t : channel(i).gaps) work_(t, i) = 0;
    }
  }

  /// One concentration step on a channel's residuals in work(), which it leaves zero where excluded.
  /// Frames with `frame_weights` 0 are not judged, and `fitted` parameters were spent. Returns the inliers' noise.
  Scalar judge(Index i, const Vector<Scalar>& frame_weights, Index fitted, Scalar least_noise) {
    Channel& channel = at(channels_, i);
    Eigen::Map<Vector<Scalar>> residuals(work_.col(i).data(), frames());
    weighted_ = residuals.cwiseProduct(frame_weights);
    const Index unweighted = std::count(frame_weights.data(), frame_weights.data() + frames(), Scalar{0});
    const auto counted = [&](const IndexList& left_out) {
      if (unweighted == 0) return frames() - count(left_out);
      return frames() - unweighted - std::ranges::count_if(left_out, [&](Index t) { return frame_weights[t] != 0; });
    };
    const auto inlier_noise = [&] {
      for (const Index t : channel.excluded) weighted_[t] = 0;
      const Index freedom = std::max<Index>(counted(channel.excluded) - fitted, 1);
      return static_cast<double>(weighted_.norm()) / std::sqrt(real(freedom));
    };
    const Index observed = counted(channel.gaps);
    const double freedom = real(std::max<Index>(observed - fitted, 1)) / real(std::max<Index>(observed, 1));
    const double robust = robust_scale<Scalar>(weighted_, weighted_.size() - observed) / std::sqrt(freedom);
    const double kept = inlier_noise();
    const bool trusted = inliers(i) >= std::max(fitted + 8, observed / 3);
    const double noise = trusted ? std::min(kept, robust) : robust;
    const double sigmas =
        (kept > hidden_outliers_ratio * robust ? tight_cut : loose_cut) * small_sample_factor(observed - fitted);
    const auto cut = static_cast<Scalar>(std::max(sigmas * noise, 5 * static_cast<double>(least_noise)));

    weighted_ = residuals.cwiseProduct(frame_weights);
    const Scalar* weighted = weighted_.data();
    select(
        frames(), [=](Index t) { return std::abs(weighted[t]) > cut; }, scratch_);
    if (unweighted > 0) {  // Those frames keep their flags.
      for (const Index t : channel.excluded) {
        if (frame_weights[t] == 0) scratch_.insert(std::lower_bound(scratch_.begin(), scratch_.end(), t), t);
      }
    }
    unite(channel.gaps, scratch_, channel.excluded);
    for (const Index t : channel.excluded) residuals[t] = 0;
    weighted_ = residuals;
    if (unweighted > 0) in_runs(frames(), [&](Index t) { weighted_[t] = frame_weights[t] == 0 ? 0 : weighted_[t]; });
    return static_cast<Scalar>(inlier_noise());
  }

 private:
  static constexpr int gross = 5;
  static constexpr double loose_cut = 4.5;  // In standard deviations, once no outliers hide among the inliers.
  static constexpr double least_loud_share = 1.0 / 12;
  static constexpr Scalar truncated_deviation = Scalar{0.88F};  // Of a Gaussian that is cut off at 2.

  /// How much wider a cut must be for a scale that was estimated from this few entries.
  static double small_sample_factor(Index freedom) {
    const double entries = real(std::max<Index>(freedom, 1));
    return 1 + 3 / entries + 300 / (entries * entries * entries);
  }

  void mask(Index i, Scalar offset) {
    work_.col(i) = values_.col(i).array() - offset;
    for (const Index t : channel(i).excluded) work_(t, i) = 0;
  }

  /// With many outliers on one side, the median is off centre and its deviation too large. The entries near it are not.
  static void concentrate(Eigen::Map<Vector<Scalar>> deviations, Scalar& center, Scalar& spread) {
    const Scalar inverse = 1 / spread;
    Index close = 0;
    in_runs(deviations.size(), [&close, inverse, values = deviations.data()](Index t) {
      const Scalar value = values[t] * inverse;
      close += std::abs(value) < 2 ? 1 : 0;
      values[t] = std::abs(value) < 2 ? value : 0;
    });
    const auto counted = static_cast<Scalar>(std::max<Index>(close, 1));
    const Scalar mean = deviations.sum() / counted;
    const Scalar variance = std::abs(deviations.squaredNorm() / counted - mean * mean);
    center += spread * mean;
    spread *= std::max(std::sqrt(variance) / truncated_deviation, Scalar{0.1F});
  }

  void standardize(Index i, const std::uint8_t* entries, const IndexList& loud) {
    Channel& channel = at(channels_, i);
    Scalar* values = values_.col(i).data();
    select(
        frames(), [=](Index t) { return entries[t] == Entry::missing; }, channel.gaps);
    Scalar* observed = work_.col(i).data();
    channel.readings = std::count_if(entries, entries + frames(), is_reading);
    const bool by_readings = channel.readings >= least_readings;  // Known outliers may well be the majority.
    Index seen = 0;
    for (Index t = 0; t < frames(); ++t) {
      observed[seen] = values[t];
      seen += static_cast<Index>(by_readings ? is_reading(entries[t]) : entries[t] != Entry::missing);
    }
    channel.center = seen > 0 ? median_in_place(observed, seen) : 0;
    Eigen::Map<Vector<Scalar>> deviations(observed, seen);
    constexpr Scalar summable = std::numeric_limits<Scalar>::max() / static_cast<Scalar>(4 * max_summed);
    deviations = (deviations.array() - channel.center).max(-summable).min(summable);
    auto spread = static_cast<Scalar>(robust_scale<Scalar>(deviations));
    if (spread > smallest_scale<Scalar> && seen >= 20) concentrate(deviations, channel.center, spread);
    if (!loud.empty()) {
      weighted_.resize(count(loud));
      for (Index k = 0; k < count(loud); ++k) {
        const Index t = at(loud, k);
        weighted_[k] = is_reading(entries[t]) ? std::clamp(values[t] - channel.center, -summable, summable) : 0;
      }
      spread = std::max(spread, static_cast<Scalar>(robust_scale<Scalar>(weighted_)));
    }
    const Scalar least =
        std::max(static_cast<Scalar>(rounding_noise<Scalar> / 4) * std::abs(channel.center), smallest_scale<Scalar>);
    channel.constant = spread <= least;
    channel.unit = std::max(spread, least);
    constexpr Scalar limit = largest_safe<Scalar> * static_cast<Scalar>(rounding_noise<Scalar>);
    values_.col(i) = ((values_.col(i).array() - channel.center) * (1 / channel.unit)).max(-limit).min(limit);
    for (const Index t : channel.gaps) values[t] = 0;
    const auto cut = static_cast<Scalar>(gross * small_sample_factor(seen - 1));
    select(
        frames(), [=](Index t) { return !is_reading(entries[t]) || std::abs(values[t]) > cut; }, channel.excluded);
  }

  static constexpr Index least_readings = 8;
  static constexpr Index max_summed = 4096;

  Matrix<Scalar> values_;
  Matrix<Scalar> work_;
  Matrix<std::uint8_t> moves_;  // 1 where a value differs from the one before.
  std::vector<Channel> channels_;
  Vector<Scalar> weighted_;
  IndexList scratch_;
};

}  // namespace reprocs::detail
