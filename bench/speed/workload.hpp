#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

#include <reprocs/instances.hpp>

namespace reprocs::bench {

enum class Damage : std::uint8_t { blocks, scattered, gaps, gap_blocks };

struct Shape {
  Index channels = 1000;
  Index rank = 30;
  Damage damage = Damage::blocks;
  double share = 0.05;
  double noise = 0;  ///< Relative to a typical entry.

  [[nodiscard]] std::string name() const {
    const std::array<const char*, 4> words{"blocks", "scattered", "gaps", "gap-blocks"};
    return detail::text("n=", channels, "/r=", rank, "/", 100 * share, "%", words.at(static_cast<std::size_t>(damage)),
                        noise > 0 ? "/noisy" : "");
  }
};

/// A steady stream: a pool of frames that is gone through again and again. Blocks rest for 30 frames, then move on.
template <class Scalar>
class Workload {
 public:
  explicit Workload(const Shape& shape) : shape_(shape) {
    Random random(static_cast<std::uint64_t>(shape.channels + shape.rank));
    basis_ = random.uniform_matrix<Scalar>(shape.channels, shape.rank);
    orthonormalize(basis_);
    const Index pool = std::clamp<Index>(30'000'000 / shape.channels / dwell * dwell, 2 * dwell, 20 * dwell);
    coefficients_ = random.uniform_matrix<Scalar>(shape.rank, pool, -5, 5);
    frames_ = detail::Products<Scalar>::product(basis_, coefficients_);
    const double typical = 2.9 * std::sqrt(detail::real(shape.rank) / detail::real(shape.channels));
    const Index block = std::lround(shape.share * detail::real(shape.channels));
    const bool gaps = shape.damage == Damage::gaps || shape.damage == Damage::gap_blocks;
    const bool scattered = shape.damage == Damage::gaps || shape.damage == Damage::scattered;
    const Index rest = std::min(dwell, pool / 10);
    for (Index t = 0; t < pool; ++t) {
      const Index first = t / rest * block % shape.channels;
      for (Index i = 0; i < shape.channels; ++i) {
        Scalar& entry = frames_(i, t);
        if (shape.noise > 0) entry += static_cast<Scalar>(shape.noise * typical * random.normal());
        if (scattered ? random.uniform() >= shape.share : (i >= first ? i : i + shape.channels) - first >= block)
          continue;
        entry +=
            gaps ? std::numeric_limits<Scalar>::quiet_NaN() : static_cast<Scalar>(typical * random.uniform(20, 40));
      }
    }
  }

  [[nodiscard]] const Matrix<Scalar>& basis() const { return basis_; }
  [[nodiscard]] const Matrix<Scalar>& frames() const { return frames_; }

  /// Enough frames for a timing of some 20 ms, in whole pools.
  [[nodiscard]] Index pass_length() const {
    return frames_.cols() * std::clamp<Index>(40'000'000 / ((basis_.size() + 1000) * frames_.cols()), 1, 40);
  }

  /// Calls visit(frame) for the next `count` frames.
  template <class Visit>
  void play(Index count, const Visit& visit) {
    for (Index t = 0; t < count; ++t) {
      visit(frames_.col(next_));
      next_ = next_ + 1 < frames_.cols() ? next_ + 1 : 0;
    }
  }

  /// A tracker with default options that has finished learning this stream.
  template <class TrackerType>
  TrackerType settled(int threads = 1) {
    TrackerType tracker;
    if constexpr (std::is_same_v<TrackerType, Adaptive<Scalar>>) {
      tracker = TrackerType(shape_.channels, {.max_rank = std::max<Index>(64, shape_.rank + 8), .threads = threads});
    } else {
      tracker = TrackerType::from_basis(basis_, {.steps = 1, .threads = threads});
    }
    const auto push = [&tracker](const VectorView<Scalar>& frame) { tracker.push(frame); };
    for (int tries = 0; tries < 100 && (tracker.phase() != Phase::detecting || !tracker.model().measured()); ++tries)
      play(25, push);
    play(2 * frames_.cols(), push);
    return tracker;
  }

  /// The relative error of the tracker's split of one frame, so that a fast wrong answer shows.
  template <class TrackerType>
  double error(TrackerType& tracker) const {
    const Vector<Scalar> truth = detail::Products<Scalar>::product(basis_, coefficients_.col(7));
    return static_cast<double>((tracker.separate(frames_.col(7)).low_rank - truth).norm() / truth.norm());
  }

 private:
  static constexpr Index dwell = 30;

  Shape shape_;
  Matrix<Scalar> basis_;
  Matrix<Scalar> coefficients_;
  Matrix<Scalar> frames_;
  Index next_ = 0;
};

template <class Scalar>
std::string scalar_name() {
  return std::is_same_v<Scalar, float> ? "float" : "double";
}

void add_paper_stream_cases();
void add_push_cases();
void add_batch_cases();
void add_large_cases();

}  // namespace reprocs::bench
