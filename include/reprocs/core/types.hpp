#pragma once

#include <cstdint>
#include <vector>

#include <Eigen/Core>

namespace reprocs {

using Index = Eigen::Index;

/// A frame's position in the stream, from 0.
using FrameIndex = std::int64_t;

/// Channel numbers, in ascending order.
using IndexList = std::vector<Index>;

template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// Frames are columns, and each is contiguous, whatever Eigen's default order is.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

template <class Scalar>
using VectorView = Eigen::Ref<const Vector<Scalar>>;

template <class Scalar>
using MatrixView = Eigen::Ref<const Matrix<Scalar>>;

/// One flag per channel.
using Mask = Eigen::Array<bool, Eigen::Dynamic, 1>;

namespace detail {

/// The error that rounding leaves in a fit, relative to the values fitted.
template <class Scalar>
inline constexpr double rounding_noise = sizeof(Scalar) == 4 ? 1e-6 : 1e-13;

constexpr double real(Index count) { return static_cast<double>(count); }

constexpr double square(double value) { return value * value; }

template <class Container>
Index count(const Container& container) {
  return static_cast<Index>(container.size());
}

/// Indexes a standard container with Eigen's signed index.
template <class Container>
decltype(auto) at(Container& container, Index position) {
  return container[static_cast<std::size_t>(position)];
}

/// Calls visit(i) for each i below `size`, in runs of a fixed length: the loops that g++ vectorises at -O2.
template <class Visit>
EIGEN_ALWAYS_INLINE void in_runs(Index size, const Visit& visit) {
  constexpr Index run = 32;
  Index first = 0;
  for (; first + run <= size; first += run) {
    for (Index i = 0; i < run; ++i) visit(first + i);
  }
  for (; first < size; ++first) visit(first);
}

/// Whether `list` is a proper IndexList for a frame of this many channels.
inline bool lists_channels(const IndexList& list, Index channels) {
  Index previous = -1;
  for (const Index channel : list) {
    if (channel <= previous || channel >= channels) return false;
    previous = channel;
  }
  return true;
}

}  // namespace detail
}  // namespace reprocs
