#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <reprocs/io/checkpoint.hpp>

namespace reprocs::test {

/// The stored state of this name in each format version, oldest first. Where the current version has none yet, it is
/// written from make(), and the test fails once so that the new file is noticed.
template <class Make>
std::vector<std::string> stored_samples(const std::string& name, const Make& make) {
  std::vector<std::string> samples;
  for (std::uint32_t version = 1; version <= state_format_version; ++version) {
    const std::filesystem::path path = detail::text(REPROCS_SOURCE_DIR "/tests/io/samples/v", version, '-', name);
    if (version == state_format_version && !std::filesystem::exists(path)) {
      std::ofstream(path, std::ios::binary) << make();
      ADD_FAILURE() << "wrote the new sample " << path << "; commit it";
    }
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    samples.push_back(bytes.str());
  }
  return samples;
}

}  // namespace reprocs::test
