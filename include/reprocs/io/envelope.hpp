#pragma once

#include <algorithm>
#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include <reprocs/core/errors.hpp>
#include <reprocs/io/archive.hpp>
#include <reprocs/io/checksum.hpp>

namespace reprocs {

inline constexpr std::uint32_t state_format_version = 2;

namespace detail {

inline constexpr std::string_view state_magic = "\x89REPROCS";

/// The header and checksum around a payload. They are the same in every version.
class Envelope {
 public:
  /// Reads up to the kind.
  explicit Envelope(std::istream& stream) : stream_(&stream) {
    if (read(state_magic.size()) != state_magic) throw InvalidState("this is not a saved reprocs state");
    version_ = number<std::uint32_t>();
    if (version_ > state_format_version) {
      throw InvalidState(text("the saved state has format version ", version_,
                              ", from a later release; this one reads up to version ", state_format_version));
    }
    const auto length = number<std::uint64_t>();
    if (version_ == 0 || length > longest_kind) throw InvalidState("the saved state's header is corrupted");
    kind_ = read(length);
  }

  [[nodiscard]] std::uint32_t version() const { return version_; }
  [[nodiscard]] const std::string& kind() const { return kind_; }

  void require_kind(const std::string& kind) const {
    if (kind_ != kind) throw InvalidState(text("the saved state holds \"", kind_, "\", not \"", kind, "\""));
  }

  /// Reads the rest, and checks it.
  std::string payload() {
    std::string bytes = read(number<std::uint64_t>());
    const std::uint32_t expected = checksum_;
    if (number<std::uint32_t>() != expected) {
      throw InvalidState("the saved state is corrupted: its checksum does not match");
    }
    return bytes;
  }

 private:
  static constexpr std::uint64_t longest_kind = 1024;

  /// In growing chunks, so that a false length cannot claim much more memory than the stream holds.
  std::string read(std::uint64_t size) {
    std::string bytes;
    while (bytes.size() < size) {
      const std::size_t start = bytes.size();
      const std::size_t chunk = std::min<std::uint64_t>(size - start, std::max<std::size_t>(3 * start, 1U << 20U));
      bytes.resize(start + chunk);
      stream_->read(bytes.data() + start, static_cast<std::streamsize>(chunk));
      consumed_ += stream_->gcount();
      if (!*stream_) throw InvalidState(text("the saved state is cut short after ", consumed_, " bytes"));
    }
    checksum_ = crc32(bytes, checksum_);
    return bytes;
  }

  template <class Number>
  Number number() {
    return ByteCursor(read(sizeof(Number))).number<Number>();
  }

  std::istream* stream_;
  std::streamsize consumed_ = 0;
  std::uint32_t checksum_ = 0;
  std::uint32_t version_ = 0;
  std::string kind_;
};

}  // namespace detail
}  // namespace reprocs
