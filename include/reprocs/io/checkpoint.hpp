#pragma once

#include <cstdint>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>

#include <reprocs/core/errors.hpp>
#include <reprocs/io/archive.hpp>
#include <reprocs/io/envelope.hpp>
#include <reprocs/io/version1.hpp>

namespace reprocs {

/// Writes a tracker, or anything else with `kind()` and `serialize`. Open a file in binary mode.
template <class Object>
void save(const Object& object, std::ostream& stream) {
  std::uint32_t checksum = 0;
  const auto put = [&](std::string_view bytes) {
    stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    checksum = detail::crc32(bytes, checksum);
  };
  const std::string kind = Object::kind();
  detail::Writer writer;
  put(detail::text(detail::state_magic, detail::encoded(state_format_version),
                   detail::encoded(std::uint64_t{kind.size()}), kind, detail::encoded(writer.measure(object))));
  writer.write(object, put);
  put(detail::encoded(checksum));
  if (!stream.flush()) throw std::ios_base::failure("the state could not be written");
}

/// Reads what save() wrote, in this release or an earlier one, and leaves the stream just after it.
template <class Object>
Object load(std::istream& stream) {
  detail::Envelope envelope(stream);
  Object object;
  try {
    if (envelope.version() == 1) {
      detail::Reader::decode(detail::version1::Upgrade<Object>::from(envelope).bytes, object);
    } else {
      envelope.require_kind(Object::kind());
      detail::Reader::decode(envelope.payload(), object);
    }
  } catch (const InvalidOption& error) {
    throw InvalidState(detail::text("the saved state holds an impossible option: ", error.what()));
  }
  return object;
}

/// The kind() of the object that a stream holds. It consumes the header.
inline std::string saved_kind(std::istream& stream) { return detail::Envelope(stream).kind(); }

}  // namespace reprocs
