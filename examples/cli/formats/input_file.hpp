#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace reprocs::cli {

/// The bytes of a file, a pipe or standard input (`-`). A request to stop ends them early.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Waits for at least one byte. Returns 0 at the end.
  std::size_t read_some(char* bytes, std::size_t size);
  /// Returns less than `size` only at the end.
  std::size_t read(char* bytes, std::size_t size);
  /// Whether the unread bytes begin so. It consumes nothing, and waits only while the answer is open.
  bool starts_with(std::string_view prefix);
  /// Only for an input with a `size`.
  void seek(std::uint64_t position);

  /// Called a few times a second while a pipe is silent.
  void while_waiting(std::function<void()> action) { while_waiting_ = std::move(action); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] std::optional<double> fraction_read() const;

 private:
  std::size_t read_from_system(char* bytes, std::size_t size);
  [[noreturn]] void fail() const;

  std::string name_;
  int descriptor_;
  bool is_stream_;
  bool ended_ = false;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
  std::string peeked_;
  std::function<void()> while_waiting_;
};

}  // namespace reprocs::cli
