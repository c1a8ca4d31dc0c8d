#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

#include <sys/mman.h>
#include <unistd.h>

namespace reprocs::cli::fuzz {

/// A path that holds the bytes until the next call, with no disk behind it.
inline std::string memory_file(std::string_view bytes) {
  static const int descriptor = memfd_create("input", 0);
  const auto size = static_cast<ssize_t>(bytes.size());
  if (ftruncate(descriptor, size) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) != size) std::abort();
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace reprocs::cli::fuzz
