#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "descriptor.hpp"
#include "destination.hpp"
#include "staged_file.hpp"

namespace reprocs::cli {

/// A buffered output. A file is staged until `commit`; descriptors (`-` is one), pipes and devices are written
/// directly. Failures throw DataError, except that a pipe with no reader only sets `reader_gone`.
class OutputFile {
 public:
  enum class Mode { replace, append };

  explicit OutputFile(const std::string& path, Mode mode = Mode::replace);

  void write(std::string_view bytes);
  /// Writes what a file begins with. One that is being added to must begin so already.
  void write_heading(const std::string& bytes);
  void flush();
  /// Writes over the first bytes of a file, for a header that counts what follows.
  void rewrite_start(std::string_view bytes);
  /// Flush every output before committing any, so that a full disk replaces none of them.
  /// If `durably`, as a state must be, it returns once a power cut can no longer undo it.
  void commit(bool durably = false);

  /// Flushes, and waits until what was written directly is on the disk.
  void sync();
  /// Settles what has been flushed, so that `take_back` leaves it.
  void keep() { kept_bytes_ = written_bytes_; }
  /// Cuts off what was written directly to a file since `keep`. Returns false if some of it has to stay.
  bool take_back();

  [[nodiscard]] bool reader_gone() const { return reader_gone_; }

 private:
  void write_through(std::string_view bytes);
  bool wait_for_room();
  [[nodiscard]] std::int64_t file_size() const;
  [[noreturn]] void fail() const;

  std::string name_;
  std::optional<StagedFile> staged_;
  Descriptor file_;
  std::string buffer_;
  std::int64_t earlier_bytes_ = 0;  ///< What the file held when it was opened.
  std::int64_t written_bytes_ = 0;
  std::int64_t kept_bytes_ = 0;
  bool appends_ = false;  ///< To a file that it opened by name.
  bool reader_gone_ = false;
};

}  // namespace reprocs::cli
