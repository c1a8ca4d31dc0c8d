#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include <reprocs/core/row_blocks.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs {

/// What an entry was taken for.
struct Entry {
  static constexpr std::uint8_t inlier = 0;
  static constexpr std::uint8_t outlier = 1;
  static constexpr std::uint8_t missing = 2;
  static constexpr std::uint8_t kept = 3;  ///< In Step::kept.
};

namespace detail {

/// Whether an `Entry` is taken for a true reading.
inline bool is_reading(std::uint8_t entry) { return entry == Entry::inlier || entry == Entry::kept; }

}  // namespace detail

/// The last few frames as they came in. Position 0 is the oldest.
template <class Scalar>
class History {
 public:
  History() = default;
  History(Index channels, Index capacity)
      : values_(Matrix<Scalar>::Zero(channels, capacity)),
        entries_(Matrix<std::uint8_t>::Zero(channels, capacity)),
        frames_(static_cast<std::size_t>(capacity)) {}

  [[nodiscard]] Index channels() const { return values_.rows(); }
  [[nodiscard]] Index capacity() const { return values_.cols(); }
  [[nodiscard]] Index size() const { return size_; }

  /// In the input's units, with 0 at missing entries.
  [[nodiscard]] Eigen::Map<const Vector<Scalar>> values(Index position) const {
    return {values_.data() + slot(position) * channels(), channels()};
  }

  /// One `Entry` per channel.
  [[nodiscard]] Eigen::Map<const Vector<std::uint8_t>> entries(Index position) const {
    return {entries_.data() + slot(position) * channels(), channels()};
  }

  /// The frame as it was pushed, with NaN at its gaps.
  void recall(Index position, Vector<Scalar>& frame) const {
    frame.resize(channels());
    detail::in_runs(channels(),
                    [to = frame.data(), from = values(position).data(), kinds = entries(position).data()](Index i) {
                      to[i] = kinds[i] == Entry::missing ? std::numeric_limits<Scalar>::quiet_NaN() : from[i];
                    });
  }

  [[nodiscard]] FrameIndex frame(Index position) const { return detail::at(frames_, slot(position)); }

  /// How many of the newest frames are at or after `first`.
  [[nodiscard]] Index count_since(FrameIndex first) const {
    Index count = 0;
    while (count < size_ && frame(size_ - 1 - count) >= first) ++count;
    return count;
  }

  void append(const Frame<Scalar>& frame, const Step<Scalar>& step, int threads = 1) {
    if (capacity() == 0) return;
    detail::copy_rows(frame.values.data(), channels(), &values_(0, next_), threads);
    std::uint8_t* entries = entries_.data() + next_ * channels();
    std::fill_n(entries, channels(), Entry::inlier);
    for (const Index channel : step.support) entries[channel] = Entry::outlier;
    for (const Index channel : step.kept) entries[channel] = Entry::kept;
    for (const Index channel : frame.missing) entries[channel] = Entry::missing;
    detail::at(frames_, next_) = step.frame;
    next_ = next_ + 1 == capacity() ? 0 : next_ + 1;
    size_ = std::min(size_ + 1, capacity());
  }

  void drop_newest() {
    next_ = slot(size_ - 1);
    --size_;
    values_.col(next_).setZero();
    entries_.col(next_).setZero();
    detail::at(frames_, next_) = 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("values", values_);
    archive("entries", entries_);
    archive("frames", frames_);
    archive("next", next_);
    archive("size", size_);
    archive.expect(entries_.rows() == channels() && entries_.cols() == capacity() &&
                       detail::count(frames_) == capacity() && size_ >= 0 && size_ <= capacity() && next_ >= 0 &&
                       next_ < std::max<Index>(capacity(), 1),
                   "the history");
    archive.expect(std::none_of(frames_.begin(), frames_.end(), [](FrameIndex frame) { return frame < 0; }),
                   "the frames' numbers");
  }

 private:
  [[nodiscard]] Index slot(Index position) const {
    const Index unwrapped = next_ - size_ + position;
    return unwrapped < 0 ? unwrapped + capacity() : unwrapped;
  }

  Matrix<Scalar> values_;
  Matrix<std::uint8_t> entries_;
  std::vector<FrameIndex> frames_;
  Index next_ = 0;
  Index size_ = 0;
};

}  // namespace reprocs
