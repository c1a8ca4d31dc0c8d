#pragma once

#include <algorithm>
#include <cstdint>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>

#include <reprocs/core/errors.hpp>
#include <reprocs/io/archive.hpp>
#include <reprocs/io/checksum.hpp>

namespace reprocs {

inline constexpr std::uint32_t state_format_version = 1;

namespace detail {

inline constexpr std::string_view state_magic = "\x89REPROCS";

/// Appends `size` bytes. A false length cannot claim much more memory than the stream holds.
inline void read_state_bytes(std::istream& stream, std::uint64_t size, std::string& bytes) {
  while (size > 0) {
    const std::size_t start = bytes.size();
    const std::size_t chunk = std::min<std::uint64_t>(size, std::max<std::size_t>(3 * start, 1U << 20U));
    bytes.resize(start + chunk);
    if (!stream.read(bytes.data() + start, static_cast<std::streamsize>(chunk))) {
      throw InvalidState(
          text("the saved state is cut short after ", start + static_cast<std::size_t>(stream.gcount()), " bytes"));
    }
    size -= chunk;
  }
}

template <class Number>
Number read_state_number(std::istream& stream, std::string& bytes) {
  read_state_bytes(stream, sizeof(Number), bytes);
  Number number{};
  Reader(std::string_view(bytes).substr(bytes.size() - sizeof(Number)))(number);
  return number;
}

/// Reads up to the payload's length, and returns the kind.
inline std::string read_state_header(std::istream& stream, std::string& bytes) {
  read_state_bytes(stream, state_magic.size(), bytes);
  if (bytes != state_magic) throw InvalidState("this is not a saved reprocs state");
  const auto version = read_state_number<std::uint32_t>(stream, bytes);
  if (version != state_format_version) {
    throw InvalidState(text("the saved state has format version ", version, ", but this release reads version ",
                            state_format_version));
  }
  const auto length = read_state_number<std::uint64_t>(stream, bytes);
  if (length > 1024) throw InvalidState("the saved state's header is corrupted");
  read_state_bytes(stream, length, bytes);
  return bytes.substr(bytes.size() - length);
}

}  // namespace detail

/// Writes a tracker, or anything else with `kind()` and `serialize`. Open a file in binary mode.
template <class Object>
void save(const Object& object, std::ostream& stream) {
  // A Writer only reads the fields; `serialize` is not const because it also loads.
  auto& fields = const_cast<Object&>(object);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  std::uint64_t length = 0;
  detail::Writer([&length](std::string_view bytes) { length += bytes.size(); })(fields);

  std::uint32_t checksum = 0;
  detail::Writer writer([&](std::string_view bytes) {
    stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    checksum = detail::crc32(bytes, checksum);
  });
  std::uint32_t version = state_format_version;
  std::string kind = Object::kind();
  writer.transfer(detail::state_magic.data(), detail::state_magic.size());
  writer(version, kind, length, fields);
  std::uint32_t trailer = checksum;
  writer(trailer);
  if (!stream.flush()) throw std::ios_base::failure("the state could not be written");
}

/// Reads what save() wrote, and leaves the stream just after it. The object then continues bit for bit.
template <class Object>
Object load(std::istream& stream) {
  std::string bytes;
  const std::string kind = detail::read_state_header(stream, bytes);
  if (kind != Object::kind()) {
    throw InvalidState(detail::text("the saved state holds \"", kind, "\", not \"", Object::kind(), "\""));
  }
  const auto length = detail::read_state_number<std::uint64_t>(stream, bytes);
  const std::size_t payload = bytes.size();
  detail::read_state_bytes(stream, length, bytes);
  const std::uint32_t checksum = detail::crc32(bytes);
  std::string trailer;
  if (detail::read_state_number<std::uint32_t>(stream, trailer) != checksum) {
    throw InvalidState("the saved state is corrupted: its checksum does not match");
  }
  Object object;
  detail::Reader reader(std::string_view(bytes).substr(payload));
  try {
    reader(object);
  } catch (const InvalidOption& error) {
    throw InvalidState(detail::text("the saved state holds an impossible option: ", error.what()));
  }
  reader.expect(reader.finished(), "its length");
  return object;
}

/// The kind() of the object that a stream holds. It consumes the header.
inline std::string saved_kind(std::istream& stream) {
  std::string bytes;
  return detail::read_state_header(stream, bytes);
}

}  // namespace reprocs
