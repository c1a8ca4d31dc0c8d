#include "npy_header.hpp"

#include <algorithm>
#include <charconv>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr std::size_t longest_npy_header = 1 << 20;

std::string read_header_bytes(InputFile& input, std::size_t size) {
  std::string bytes(size, '\0');
  if (input.read(bytes.data(), size) < size) throw DataError(input.name(), " is cut short inside its .npy header");
  return bytes;
}

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header is a Python dictionary, with its keys in any order. Returns the text from the key's value on.
std::string_view dictionary_value(std::string_view dictionary, std::string_view key) {
  const std::size_t position = dictionary.find(concat('\'', key, '\''));
  if (position == std::string_view::npos) return {};
  return without_leading(dictionary.substr(position + key.size() + 2), " :");
}

bool parse_shape(std::string_view text, std::vector<std::uint64_t>& shape) {
  if (!text.starts_with('(')) return false;
  text = without_leading(text.substr(1), " ");
  while (!text.starts_with(')')) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) return false;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    text = without_leading(text, "L, ");  // Python 2 wrote 3L.
  }
  return true;
}

}  // namespace

NpyHeader read_npy_header(InputFile& input) {
  if (!input.starts_with(npy_magic)) throw DataError(input.name(), " does not begin as a .npy file does");
  const int version = static_cast<unsigned char>(read_header_bytes(input, npy_magic.size() + 2)[npy_magic.size()]);
  if (version < 1 || version > 3) {
    throw DataError(input.name(), " has .npy format version ", version, ", but only 1 to 3 are known");
  }
  const std::string length_bytes = read_header_bytes(input, version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (auto byte = length_bytes.rbegin(); byte != length_bytes.rend(); ++byte) {
    length = length << 8U | static_cast<unsigned char>(*byte);
  }
  if (length > longest_npy_header) {
    throw DataError(input.name(), " has a .npy header of ", length, " bytes; the limit is ", longest_npy_header);
  }
  std::string dictionary = read_header_bytes(input, length);
  std::replace(dictionary.begin(), dictionary.end(), '"', '\'');

  const std::string_view type = dictionary_value(dictionary, "descr");
  const std::string_view order = dictionary_value(dictionary, "fortran_order");
  if (type.starts_with('[')) {
    throw DataError(input.name(), " holds records with named fields; save a plain array of numbers");
  }
  NpyHeader header;
  header.fortran_order = order.starts_with("True");
  if (!type.starts_with('\'') || !(header.fortran_order || order.starts_with("False")) ||
      !parse_shape(dictionary_value(dictionary, "shape"), header.shape)) {
    throw DataError(input.name(), " has a damaged .npy header: ", printable(dictionary));
  }
  header.type = type.substr(1, type.find('\'', 1) - 1);
  return header;
}

std::string format_npy_header(const NpyHeader& header) {
  constexpr std::size_t dictionary_bytes = 118;  // With the 10 bytes before it, a multiple of 64.
  std::string dictionary = concat("{'descr': '", header.type,
                                  "', 'fortran_order': ", header.fortran_order ? "True" : "False", ", 'shape': (");
  for (const std::uint64_t size : header.shape) dictionary += concat(size, ',');
  dictionary += "), }";
  dictionary.resize(dictionary_bytes - 1, ' ');
  return concat(npy_magic, '\1', '\0', static_cast<char>(dictionary_bytes), '\0', dictionary, '\n');
}

}  // namespace reprocs::cli
