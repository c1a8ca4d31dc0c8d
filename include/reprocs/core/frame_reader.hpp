#pragma once

#include <atomic>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/finite.hpp>
#include <reprocs/core/row_blocks.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs::detail {

inline void require_channels(Index given, Index expected, std::string_view what = "frame") {
  if (expected == 0) throw InvalidInput("this object is empty: make it with its number of channels, or load it");
  if (given == expected) return;
  throw InvalidInput(text("the ", what, " has ", given, " entries, but the tracker has ", expected, " channels"));
}

inline void require_training_frames(FrameIndex given, Index needed) {
  if (given < needed)
    throw InvalidInput(text("there are ", given, " training frames, but at least ", needed, " must be given"));
}

[[noreturn]] inline void refuse_infinity(Index channel, FrameIndex frame) {
  throw InvalidInput(text("channel ", channel, " of frame ", frame, " is infinite; use NaN for a missing entry"));
}

template <class Scalar>
bool is_complete(const Scalar* values, Index channels, int threads) {
  std::atomic<bool> complete = true;
  RowBlocks(channels, threads).for_each([&](Index first, Index rows) {
    if (!all_finite(values + first, rows)) complete.store(false, std::memory_order_relaxed);
  });
  return complete;
}

/// Throws if any entry is infinite. Returns whether every entry is there.
template <class Scalar>
bool check_frames(const MatrixView<Scalar>& frames, FrameIndex first, int threads = 1) {
  bool complete = true;
  for (Index t = 0; t < frames.cols(); ++t) {
    if (is_complete(frames.col(t).data(), frames.rows(), threads)) continue;
    complete = false;
    for (Index i = 0; i < frames.rows(); ++i) {
      if (!is_finite(frames(i, t)) && !is_missing(frames(i, t))) refuse_infinity(i, first + t);
    }
  }
  return complete;
}

/// Turns a caller's vector into a Frame. It copies only when there are gaps to zero.
template <class Scalar>
class FrameReader {
 public:
  void prepare(Index channels, int threads) {
    threads_ = threads;
    zeroed_.resize(channels);
    missing_.reserve(static_cast<std::size_t>(channels));
  }

  /// For input already known to have no gaps.
  Frame<Scalar> complete(const Scalar* values) {
    missing_.clear();
    return {{values, zeroed_.size()}, missing_};
  }

  Frame<Scalar> read(const VectorView<Scalar>& input, const Mask* declared, FrameIndex index) {
    const Index channels = zeroed_.size();
    require_channels(input.size(), channels);
    if (declared != nullptr) require_channels(declared->size(), channels, "mask");
    if (declared == nullptr && is_complete(input.data(), channels, threads_)) return complete(input.data());
    missing_.resize(static_cast<std::size_t>(channels));
    Index gaps = 0;
    for (Index i = 0; i < channels; ++i) {  // Branch-free, since gaps are often scattered.
      at(missing_, gaps) = i;
      gaps +=
          static_cast<Index>(is_missing(input.data()[i])) | static_cast<Index>(declared != nullptr && (*declared)[i]);
    }
    missing_.resize(static_cast<std::size_t>(gaps));
    zeroed_ = input;
    for (const Index channel : missing_) zeroed_[channel] = 0;
    check_frames<Scalar>(zeroed_, index, threads_);
    return {{zeroed_.data(), channels}, missing_};
  }

 private:
  int threads_ = 1;
  Vector<Scalar> zeroed_;
  IndexList missing_;
};

}  // namespace reprocs::detail
