#include "output_file.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <fstream>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "messages.hpp"
#include "signals.hpp"

namespace reprocs::cli {
namespace {

constexpr std::size_t output_buffer_bytes = 1 << 18;
constexpr int stall_milliseconds = 2000;

/// The command opens its own files close-on-exec, so /dev/fd/4 cannot reach one of them by mistake.
Descriptor copy_of_inherited(int number) {
  const bool usable = fcntl(number, F_GETFD) == 0 && (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY;
  return Descriptor(fcntl(usable ? number : -1, F_DUPFD_CLOEXEC, 0));
}

}  // namespace

OutputFile::OutputFile(const std::string& path, Mode mode) : name_(path == "-" ? "standard output" : path) {
  if (const std::optional<int> number = named_descriptor(path)) {
    file_ = copy_of_inherited(*number);
  } else if (is_special_file(path)) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
    if (!file_ && stop_requested()) throw Interrupted();  // While waiting for a named pipe's reader.
  } else if (mode == Mode::append) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE));
    appends_ = true;
  } else {
    file_ = Descriptor(open(staged_.emplace(path).path().c_str(), O_WRONLY | O_CLOEXEC));
  }
  if (!file_) fail();
  earlier_bytes_ = file_size();
}

void OutputFile::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= output_buffer_bytes) flush();
}

void OutputFile::write_heading(const std::string& bytes) {
  if (!appends_ || earlier_bytes_ == 0) return write(bytes);
  std::string found(bytes.size(), '\0');
  std::ifstream(name_, std::ios::binary).read(found.data(), static_cast<std::streamsize>(found.size()));
  if (found != bytes) throw DataError("cannot add to ", name_, ", which has other columns; name a new file");
}

void OutputFile::flush() {
  write_through(buffer_);
  buffer_.clear();
}

void OutputFile::rewrite_start(std::string_view bytes) {
  if (earlier_bytes_ > 0 || (fcntl(file_.get(), F_GETFL) & O_APPEND) != 0) {
    throw DataError("cannot add to the array ", name_, "; name a new file, or write text");
  }
  flush();
  if (lseek(file_.get(), 0, SEEK_SET) != 0) fail();
  write_through(bytes);
}

void OutputFile::commit(bool durably) {
  durably ? sync() : flush();
  if (!staged_) return;
  staged_->commit(durably);
  staged_.reset();
  keep();
}

void OutputFile::sync() {
  flush();
  if (staged_ || written_bytes_ == kept_bytes_) return;
  const bool is_new = appends_ && earlier_bytes_ + kept_bytes_ == 0;
  if (!sync_file(file_) || (is_new && !sync_name(name_))) fail();
}

bool OutputFile::take_back() {
  buffer_.clear();
  if (staged_ || written_bytes_ == kept_bytes_) return true;
  if (file_size() != earlier_bytes_ + written_bytes_) return false;  // It is a pipe, or others write to it too.
  written_bytes_ = kept_bytes_;
  return ftruncate(file_.get(), earlier_bytes_ + kept_bytes_) == 0 && lseek(file_.get(), 0, SEEK_END) >= 0;
}

void OutputFile::write_through(std::string_view bytes) {
  for (bool full = false; !bytes.empty() && !reader_gone_;) {
    const bool stopping = stop_requested();
    if ((full || stopping) && !wait_for_room()) continue;
    const std::size_t size = stopping ? std::min<std::size_t>(bytes.size(), PIPE_BUF) : bytes.size();
    const ssize_t written = ::write(file_.get(), bytes.data(), size);
    full = written < 0 && errno == EAGAIN;  // Whoever made the pipe may have set it not to block.
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      written_bytes_ += written;
    } else if (errno == EPIPE) {
      reader_gone_ = true;
    } else if (errno != EINTR && !full) {
      fail();
    }
  }
}

/// Once asked to stop, it must not wait for ever on a reader that has stalled.
bool OutputFile::wait_for_room() {
  const bool stopping = stop_requested();
  pollfd request{file_.get(), POLLOUT, 0};
  const int ready = poll(&request, 1, stall_milliseconds);
  if (ready == 0 && stopping) {
    note("nothing is reading " + name_ + ", so the rest of it is dropped");
    reader_gone_ = true;
  }
  return ready > 0;
}

std::int64_t OutputFile::file_size() const {
  struct stat status {};
  return fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void OutputFile::fail() const { throw DataError("cannot write ", name_, ": ", system_reason()); }

}  // namespace reprocs::cli
