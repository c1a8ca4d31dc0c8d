#include "input_file.hpp"

#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "examples/cli/messages.hpp"
#include "examples/cli/signals.hpp"

namespace reprocs::cli {

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      is_stream_(path == "-") {
  struct stat status {};
  if (descriptor_ < 0 && stop_requested()) throw Interrupted();  // While waiting for a named pipe's writer.
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail();
  if (S_ISREG(status.st_mode)) {
    size_ = static_cast<std::uint64_t>(status.st_size);
    position_ = static_cast<std::uint64_t>(lseek(descriptor_, 0, SEEK_CUR));
  } else {
    is_stream_ = true;
  }
}

InputFile::~InputFile() { close(descriptor_); }

std::size_t InputFile::read_some(char* bytes, std::size_t size) {
  const std::size_t count = peeked_.empty() ? read_from_system(bytes, size) : peeked_.copy(bytes, size);
  peeked_.erase(0, count);
  position_ += count;
  return count;
}

std::size_t InputFile::read(char* bytes, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const std::size_t count = read_some(bytes + done, size - done);
    if (count == 0) break;
    done += count;
  }
  return done;
}

bool InputFile::starts_with(std::string_view prefix) {
  char byte = 0;
  while (peeked_.size() < prefix.size() && prefix.starts_with(peeked_) && read_from_system(&byte, 1) == 1) {
    peeked_ += byte;
  }
  return peeked_.starts_with(prefix);
}

void InputFile::seek(std::uint64_t position) {
  if (lseek(descriptor_, static_cast<off_t>(position), SEEK_SET) < 0) fail();
  position_ = position;
  peeked_.clear();
}

std::optional<double> InputFile::fraction_read() const {
  if (size_.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(position_) / static_cast<double>(*size_);
}

std::size_t InputFile::read_from_system(char* bytes, std::size_t size) {
  constexpr int wait_milliseconds = 200;
  while (!ended_) {
    ended_ = stop_requested();  // What a pipe already holds is still taken.
    pollfd request{descriptor_, POLLIN, 0};
    if (size_ || poll(&request, 1, ended_ ? 0 : wait_milliseconds) > 0) {
      const ssize_t count = ::read(descriptor_, bytes, size);
      if (count > 0) return static_cast<std::size_t>(count);
      if (count < 0 && errno != EINTR && errno != EAGAIN) fail();
      ended_ = ended_ || count == 0;
    } else if (while_waiting_) {
      while_waiting_();
    }
  }
  return 0;
}

void InputFile::fail() const { throw DataError("cannot read ", name_, ": ", system_reason()); }

}  // namespace reprocs::cli
