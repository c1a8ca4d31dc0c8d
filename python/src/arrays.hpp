#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/types.hpp>

// A table of rows by channels in C's order has the memory of the library's matrix, whose columns are rows.
namespace reprocs::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro, nb::device::cpu>;

/// A NumPy array of one row or many, read in place.
template <class Scalar>
class Rows {
 public:
  explicit Rows(const Array& array) : entries_(map(array)) {}

  [[nodiscard]] Index size() const { return entries_.cols(); }
  [[nodiscard]] Index channels() const { return entries_.rows(); }

  /// Calls visit(block, first_row) for blocks that take well under a second. Only a block is ever copied, and only
  /// if its rows are not contiguous.
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    constexpr Index entries_per_block = 1 << 17;
    constexpr Index least_rows = 32;  // As many as a tracker fits at once.
    const Index step = std::max(entries_per_block / std::max<Index>(channels(), 1), least_rows);
    for (Index first = 0; first < size(); first += step) visit(block(first, std::min(step, size() - first)), first);
  }

  [[nodiscard]] MatrixView<Scalar> block(Index first, Index count) const {
    if (entries_.innerStride() != 1 || entries_.outerStride() < channels()) {
      return copy_ = entries_.middleCols(first, count);
    }
    return Eigen::Map<const Matrix<Scalar>, 0, Eigen::OuterStride<>>(entries_.data() + first * entries_.outerStride(),
                                                                     channels(), count, {entries_.outerStride()});
  }

 private:
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  using Map = Eigen::Map<const Matrix<Scalar>, 0, Stride>;

  static Map map(const Array& array) {
    if (array.dtype() != nb::dtype<Scalar>() || array.ndim() < 1 || array.ndim() > 2) {
      throw InvalidInput("the rows must be an array of one or two axes, in the model's precision");
    }
    const auto* const data = static_cast<const Scalar*>(array.data());
    const auto channels = static_cast<Index>(array.shape(array.ndim() - 1));
    if (array.ndim() == 1) return {data, channels, 1, Stride(channels, array.stride(0))};
    return {data, channels, static_cast<Index>(array.shape(0)), Stride(array.stride(0), array.stride(1))};
  }

  Map entries_;
  mutable Matrix<Scalar> copy_;
};

/// A NumPy array of rows by channels that shares the matrix, which `owner` keeps alive.
template <class Scalar>
nb::object view_of(Matrix<Scalar>& matrix, nb::handle owner) {
  static Scalar nothing = 0;  // NumPy refuses a null pointer.
  return nb::cast(nb::ndarray<nb::numpy, Scalar>(
      matrix.size() > 0 ? matrix.data() : &nothing,
      {static_cast<std::size_t>(matrix.cols()), static_cast<std::size_t>(matrix.rows())}, owner));
}

/// The same, where the array takes the matrix over.
template <class Scalar>
nb::object to_numpy(Matrix<Scalar> matrix) {
  auto kept = std::make_unique<Matrix<Scalar>>(std::move(matrix));
  const nb::capsule owner(kept.get(), [](void* pointer) noexcept {
    std::default_delete<Matrix<Scalar>>()(static_cast<Matrix<Scalar>*>(pointer));
  });
  return view_of(*kept.release(), owner);
}

}  // namespace reprocs::python
