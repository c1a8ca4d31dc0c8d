#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reprocs::cli {

/// A hidden file beside `target`, with the same extension, that takes its place in one step on `commit`.
/// Without a commit it is removed, and the target stays as it was.
class StagedFile {
 public:
  explicit StagedFile(const std::filesystem::path& target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// Where to write. The file exists, and is empty at first.
  [[nodiscard]] const std::filesystem::path& path() const { return staged_; }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path staged_;
};

/// A buffered output. A file is staged until `commit`; `-` (standard output), pipes and devices are written directly.
/// Failures throw DataError, except that a pipe with no reader only sets `reader_gone`.
class OutputFile {
 public:
  enum class Mode { replace, append };

  explicit OutputFile(const std::string& path, Mode mode = Mode::replace);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Writes what a file begins with. One that is being added to must begin so already.
  void write_heading(const std::string& bytes);
  void flush();
  /// Writes over the first bytes of a file, for a header that counts what follows.
  void rewrite_start(std::string_view bytes);
  /// Flush every output before committing any, so that a full disk replaces none of them.
  void commit();

  [[nodiscard]] bool reader_gone() const { return reader_gone_; }

 private:
  void write_through(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string name_;
  std::optional<StagedFile> staged_;
  std::string buffer_;
  int descriptor_ = -1;
  bool continues_ = false;  // It is a file that already holds something.
  bool reader_gone_ = false;
};

/// A path and the option that gave it.
struct NamedPath {
  std::string option;
  std::string path;
};

/// Throws UsageError if an output is the input, or two outputs are the same. Empty paths are passed over.
void require_distinct(const std::string& input, const std::vector<NamedPath>& outputs);

}  // namespace reprocs::cli
