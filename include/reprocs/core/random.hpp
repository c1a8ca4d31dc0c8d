#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include <reprocs/core/types.hpp>

namespace reprocs {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31U);
  }

  /// In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11U) * 0x1p-53;
  }

  /// In [0, bound).
  Index below(Index bound) { return static_cast<Index>(bits() % static_cast<std::uint64_t>(bound)); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <class Scalar>
  Matrix<Scalar> normal_matrix(Index rows, Index cols) {
    Matrix<Scalar> result(rows, cols);
    for (Index i = 0; i < result.size(); ++i) result(i) = static_cast<Scalar>(normal());
    return result;
  }

  template <class Scalar>
  Matrix<Scalar> uniform_matrix(Index rows, Index cols, double low = -1, double high = 1) {
    Matrix<Scalar> result(rows, cols);
    for (Index i = 0; i < result.size(); ++i) result(i) = static_cast<Scalar>(uniform(low, high));
    return result;
  }

 private:
  std::uint64_t state_;
};

}  // namespace reprocs
