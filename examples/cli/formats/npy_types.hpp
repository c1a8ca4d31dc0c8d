#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace reprocs::cli {

/// One of NumPy's real types.
struct NpyType {
  std::size_t size = 0;
  /// Turns `count` stored values into doubles.
  void (*convert)(const char* bytes, std::size_t count, double* values) = nullptr;
  bool is_native_double = false;
};

/// For a name such as "<f8" or "|u1". Knows booleans, integers and floats of 2 to 8 bytes, in both byte orders.
std::optional<NpyType> find_npy_type(std::string_view name);

}  // namespace reprocs::cli
