#include "npy_types.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <Eigen/Core>

namespace reprocs::cli {
namespace {

template <class Stored, bool swapped>
void convert_stored(const char* bytes, std::size_t count, double* values) {
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, sizeof(Stored)> raw{};
    std::memcpy(raw.data(), bytes + i * sizeof(Stored), sizeof(Stored));
    if constexpr (swapped) std::reverse(raw.begin(), raw.end());
    if constexpr (std::is_same_v<Stored, Eigen::half>) {
      values[i] = static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(std::bit_cast<std::uint16_t>(raw)));
    } else {
      values[i] = static_cast<double>(std::bit_cast<Stored>(raw));
    }
  }
}

template <class Stored>
NpyType stored_as(bool swapped) {
  return {sizeof(Stored), swapped ? convert_stored<Stored, true> : convert_stored<Stored, false>,
          std::is_same_v<Stored, double> && !swapped};
}

}  // namespace

std::optional<NpyType> find_npy_type(std::string_view name) {
  const bool swapped = name.starts_with(std::endian::native == std::endian::little ? '>' : '<');
  if (name.find_first_of("<>|=") == 0) name.remove_prefix(1);
  if (name == "f8") return stored_as<double>(swapped);
  if (name == "f4") return stored_as<float>(swapped);
  if (name == "f2") return stored_as<Eigen::half>(swapped);
  if (name == "i8") return stored_as<std::int64_t>(swapped);
  if (name == "i4") return stored_as<std::int32_t>(swapped);
  if (name == "i2") return stored_as<std::int16_t>(swapped);
  if (name == "i1") return stored_as<std::int8_t>(swapped);
  if (name == "u8") return stored_as<std::uint64_t>(swapped);
  if (name == "u4") return stored_as<std::uint32_t>(swapped);
  if (name == "u2") return stored_as<std::uint16_t>(swapped);
  if (name == "u1" || name == "b1") return stored_as<std::uint8_t>(swapped);
  return std::nullopt;
}

}  // namespace reprocs::cli
