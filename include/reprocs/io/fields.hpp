#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <reprocs/io/archive.hpp>

namespace reprocs::detail {

/// A value's named fields, still encoded, so that an upgrade can reshape them without the types that they belong to.
/// A nested value is itself a Fields, and a list of them a std::vector<Fields>.
struct Fields {
  using encoded_type = Fields;

  std::string bytes;

  /// `value` is the result if there is no such field.
  template <class T>
  [[nodiscard]] T get(std::string_view name, T value = {}) const {
    Reader(bytes).field(name, value);
    return value;
  }

  template <class T>
  Fields& set(std::string_view name, const T& value) {
    const std::string content = encoded(value);
    erase(name);
    return append(name, content);
  }

  Fields& append(std::string_view name, std::string_view content) {
    bytes.append(1, static_cast<char>(name.size())).append(name).append(encoded(std::uint64_t{content.size()}));
    bytes += content;
    return *this;
  }

  void erase(std::string_view name) {
    Fields kept;
    const Reader reader(bytes);
    for (const Reader::Field& field : reader.fields()) {
      if (field.name != name) kept.append(field.name, field.bytes);
    }
    bytes = std::move(kept.bytes);
  }
};

}  // namespace reprocs::detail
