#include "destination.hpp"

#include <cerrno>
#include <charconv>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

#include "messages.hpp"

namespace reprocs::cli {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;  // As in Linux.

/// The entries of /dev/fd look like links to files, but stand for descriptors, each with its own position and mode.
bool names_a_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/dev/fd", ignored);
}

bool same_destination(const std::string& first, const std::string& second) {
  if (first == "-" || second == "-") {
    const std::string& other = first == "-" ? second : first;
    return other == "-" || (other != "/dev/null" && is_open_as(other, STDOUT_FILENO));
  }
  std::error_code ignored;
  return first != "/dev/null" && (resolved(first) == resolved(second) || fs::equivalent(first, second, ignored));
}

bool overwrites(const std::string& output, const std::string& input) {
  if (input == "-") {
    return output != "-" && !is_special_file(output) && is_open_as(output, STDIN_FILENO);
  }
  return !is_special_file(input) && same_destination(output, input);
}

}  // namespace

fs::path resolved(const fs::path& path) {
  fs::path current = fs::absolute(path);
  for (int links = 0; links <= most_links; ++links) {
    std::error_code error;
    const fs::path folder = fs::canonical(current.parent_path(), error);
    if (error) return current;
    current = folder / current.filename();
    if (!fs::is_symlink(current, error) || names_a_descriptor(current)) return current;
    current = folder / fs::read_symlink(current);
  }
  throw DataError("cannot write ", path.string(), ": ", std::generic_category().message(ELOOP));
}

std::optional<int> named_descriptor(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const fs::path target = resolved(path);
  if (names_a_descriptor(target)) {
    const std::string name = target.filename().string();
    int number = -1;
    std::from_chars(name.data(), name.data() + name.size(), number);
    return number;
  }
  for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
    if (!is_special_file(path) && is_open_as(path, number)) return number;
  }
  return std::nullopt;
}

bool is_open_as(const fs::path& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

bool is_special_file(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_regular_file(path, ignored);
}

void require_distinct(const std::string& input, const std::vector<NamedPath>& outputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    if (output->path.empty()) {
      continue;
    }
    if (output->path.starts_with("--")) {
      throw UsageError(output->option, " needs a file, but is followed by ", output->path);
    }
    if (overwrites(output->path, input)) {
      throw UsageError(output->option, ' ', output->path, " would overwrite the input");
    }
    for (auto earlier = outputs.begin(); earlier != output; ++earlier) {
      if (!earlier->path.empty() && same_destination(earlier->path, output->path)) {
        throw UsageError(earlier->option, " and ", output->option, " both write to ", output->path);
      }
    }
  }
}

}  // namespace reprocs::cli
