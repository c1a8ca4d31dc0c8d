#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "input_file.hpp"

namespace reprocs::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// The description at the start of a `.npy` file, as `numpy.lib.format` defines it.
struct NpyHeader {
  std::string type;  ///< Such as "<f8": the byte order, the kind and the size.
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
};

/// Reads format versions 1 to 3, and leaves the input at the first value.
NpyHeader read_npy_header(InputFile& input);

/// Version 1 of the format. Its length does not depend on the shape, so that it can be written again in place.
std::string format_npy_header(const NpyHeader& header);

}  // namespace reprocs::cli
