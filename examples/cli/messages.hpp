#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <reprocs/core/errors.hpp>

namespace reprocs::cli {

/// The parts, printed one after another.
template <class... Parts>
std::string concat(const Parts&... parts) {
  return detail::text(parts...);
}

/// Bad data, or a failure to read or write: exit status 1.
struct DataError : std::runtime_error {
  template <class... Parts>
  explicit DataError(const Parts&... parts) : std::runtime_error(concat(parts...)) {}
};

/// A fault of a table as a whole. The reader adds the file's name.
struct TableError : DataError {
  using DataError::DataError;
};

/// A command line that cannot be carried out: exit status 2.
struct UsageError : std::runtime_error {
  template <class... Parts>
  explicit UsageError(const Parts&... parts) : std::runtime_error(concat(parts...)) {}
};

/// In UTF-8.
inline bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// With U+FFFD for the bytes that are not UTF-8.
std::string valid_utf8(std::string_view text);

/// Text from a file as valid UTF-8, cut short and without the control characters that a terminal would obey.
std::string printable(std::string_view text, std::size_t longest = 60);

/// `printable`, in quotes.
std::string in_quotes(std::string_view text);

/// The first few names in quotes, and how many more there are.
std::string list_of(const std::vector<std::string>& names);

/// "1 row", "2 rows".
std::string count_of(std::int64_t count, std::string_view noun);

/// The system's words for `errno`.
std::string system_reason();

/// Tells the user something on standard error.
void note(std::string_view message);

}  // namespace reprocs::cli
