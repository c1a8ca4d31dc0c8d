#include "output_file.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <fstream>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "messages.hpp"
#include "signals.hpp"

namespace reprocs::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t output_buffer_bytes = 1 << 18;
constexpr int stall_milliseconds = 2000;
constexpr mode_t new_file_mode = 0666;

/// With links followed, so that a link is written through and not replaced.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : real;
}

bool is_open_as(const std::string& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

bool is_special_file(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_regular_file(path, ignored);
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

StagedFile::StagedFile(const fs::path& target) : target_(resolved(target)) {
  struct stat earlier {};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  const fs::path staged =
      target_.parent_path() / concat(".reprocs-", std::hex, std::random_device()(), target_.extension().string());
  const bool allowed = !replaces || access(target_.c_str(), W_OK) == 0;
  const int descriptor = allowed ? open(staged.c_str(), O_WRONLY | O_CREAT | O_EXCL, new_file_mode) : -1;
  if (descriptor < 0) {
    throw DataError("cannot write ", target.string(), ": ", system_reason());
  }
  if (replaces) {
    fchmod(descriptor, earlier.st_mode & static_cast<mode_t>(fs::perms::all));
  }
  close(descriptor);
  staged_ = staged;
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) {
    unlink(staged_.c_str());
  }
}

void StagedFile::commit() {
  // The new bytes must be on disk before the old ones go, or a power cut could lose both.
  int failure = 0;
  if (access(target_.c_str(), F_OK) == 0) {
    const int descriptor = open(staged_.c_str(), O_RDONLY);
    failure = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
  }
  errno = failure;
  if (failure != 0 || rename(staged_.c_str(), target_.c_str()) != 0) {
    throw DataError("cannot write ", target_.string(), ": ", system_reason());
  }
  staged_.clear();
}

OutputFile::OutputFile(const std::string& path, Mode mode) : name_(path == "-" ? "standard output" : path) {
  if (path == "-" || is_open_as(path, STDOUT_FILENO)) {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (mode == Mode::append || is_special_file(path)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, new_file_mode);
    continues_ = !is_special_file(path) && lseek(descriptor_, 0, SEEK_END) > 0;
  } else {
    descriptor_ = open(staged_.emplace(path).path().c_str(), O_WRONLY);
  }
  if (descriptor_ < 0) {
    fail();
  }
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= output_buffer_bytes) {
    flush();
  }
}

void OutputFile::write_heading(const std::string& bytes) {
  if (!continues_) return write(bytes);
  std::string found(bytes.size(), '\0');
  std::ifstream(name_, std::ios::binary).read(found.data(), static_cast<std::streamsize>(found.size()));
  if (found != bytes) throw DataError("cannot add to ", name_, ", which has other columns; name a new file");
}

void OutputFile::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void OutputFile::rewrite_start(std::string_view bytes) {
  if (continues_) throw DataError("cannot add to the array ", name_, "; name a new file, or write text");
  flush();
  if (lseek(descriptor_, 0, SEEK_SET) != 0) {
    fail();
  }
  write_through(bytes);
}

void OutputFile::commit() {
  flush();
  if (staged_) {
    staged_->commit();
    staged_.reset();
  }
}

void OutputFile::write_through(std::string_view bytes) {
  while (!bytes.empty() && !reader_gone_) {
    // Once asked to stop, it must not wait for ever on a reader that has stalled.
    pollfd request{descriptor_, POLLOUT, 0};
    if (stop_requested() && poll(&request, 1, stall_milliseconds) == 0) {
      note("nothing is reading " + name_ + ", so the rest of it is dropped");
      reader_gone_ = true;
      return;
    }
    const std::size_t size = stop_requested() ? std::min<std::size_t>(bytes.size(), PIPE_BUF) : bytes.size();
    const ssize_t written = ::write(descriptor_, bytes.data(), size);
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE) {
      reader_gone_ = true;
    } else if (errno != EINTR) {
      fail();
    }
  }
}

void OutputFile::fail() const { throw DataError("cannot write ", name_, ": ", system_reason()); }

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
