#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Where an output's path leads.
namespace reprocs::cli {

/// With every link followed, even to a file that is not there yet, so that a link is written through and not replaced.
std::filesystem::path resolved(const std::filesystem::path& path);

/// The descriptor that a path such as `-`, /dev/stderr or /dev/fd/3 stands for. So does the name of the file that
/// standard output or standard error goes to.
std::optional<int> named_descriptor(const std::string& path);

/// Whether the path leads to the file that the descriptor has open.
bool is_open_as(const std::filesystem::path& path, int descriptor);

/// A pipe, a device or a folder.
bool is_special_file(const std::string& path);

/// A path and the option that gave it.
struct NamedPath {
  std::string option;
  std::string path;
};

/// Throws UsageError if an output is the input, or two outputs are the same. Empty paths are passed over.
void require_distinct(const std::string& input, const std::vector<NamedPath>& outputs);

}  // namespace reprocs::cli
