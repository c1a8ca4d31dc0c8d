#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <reprocs/core/types.hpp>

// These test the exponent bits, because -ffast-math lets the compiler assume that std::isnan is always false.
namespace reprocs {
namespace detail {

template <class Scalar>
struct FloatBits {
  using Word = std::conditional_t<sizeof(Scalar) == 4, std::uint32_t, std::uint64_t>;
  static constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
  static constexpr Word exponent_unit = Word{1} << (std::numeric_limits<Scalar>::digits - 1);
  static constexpr Word exponent = sign - exponent_unit;
};

}  // namespace detail

template <class Scalar>
bool is_finite(const Scalar& value) {
  using Bits = detail::FloatBits<Scalar>;
  return (std::bit_cast<typename Bits::Word>(value) & Bits::exponent) != Bits::exponent;
}

/// True for NaN, which marks a missing entry.
template <class Scalar>
bool is_missing(const Scalar& value) {
  using Bits = detail::FloatBits<Scalar>;
  return (std::bit_cast<typename Bits::Word>(value) & ~Bits::sign) > Bits::exponent;
}

template <class Scalar>
bool all_finite(const Scalar* values, Index size) {
  using Bits = detail::FloatBits<Scalar>;
  using Word = typename Bits::Word;
  Word seen = 0;  // Only a full exponent carries into the sign bit.
  detail::in_runs(size,
                  [&](Index i) { seen |= (std::bit_cast<Word>(values[i]) & Bits::exponent) + Bits::exponent_unit; });
  return (seen & Bits::sign) == 0;
}

}  // namespace reprocs
