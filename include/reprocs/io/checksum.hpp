#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace reprocs::detail {

using Crc32Tables = std::array<std::array<std::uint32_t, 256>, 16>;

/// Table k gives the effect of a byte that is followed by k more.
constexpr Crc32Tables make_crc32_tables() {
  Crc32Tables tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1U) ^ ((remainder & 1U) * 0xedb88320U);
      table[byte] = remainder;
    }
  }
  return tables;
}

/// The CRC-32 of zlib and PNG, continued from `previous`. It is written out because the library may use only Eigen.
inline std::uint32_t crc32(std::string_view bytes, std::uint32_t previous = 0) {
  static constexpr Crc32Tables tables = make_crc32_tables();
  std::uint32_t crc = ~previous;
  for (; bytes.size() >= tables.size(); bytes.remove_prefix(tables.size())) {
    const std::uint32_t carried = crc;
    crc = 0;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < tables.size(); ++k) {
      const std::uint32_t mixed = k < 4 ? (carried >> (8 * k)) & 0xffU : 0;
      crc ^= tables[tables.size() - 1 - k][static_cast<std::uint8_t>(bytes[k]) ^ mixed];
    }
  }
  for (const char byte : bytes) crc = (crc >> 8U) ^ tables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 0xffU];
  return ~crc;
}

}  // namespace reprocs::detail
