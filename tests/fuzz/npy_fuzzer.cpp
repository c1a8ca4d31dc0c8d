#include <cstdint>

#include "copy_rows.hpp"
#include "examples/cli/formats/npy_header.hpp"

// The first byte picks the options, and the rest follows the format's first bytes.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  reprocs::cli::ReadOptions options;
  options.transpose = (data[0] & 1U) != 0;
  if ((data[0] & 2U) != 0) options.drop = {"1"};
  std::string bytes(reprocs::cli::npy_magic);
  bytes.append(reinterpret_cast<const char*>(data) + 1, size - 1);
  reprocs::cli::fuzz::copy_rows(bytes, options);
  return 0;
}
