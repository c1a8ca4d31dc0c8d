#pragma once

#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace reprocs {

/// An option is impossible. Thrown before any state changes.
class InvalidOption : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A frame, matrix or basis cannot be used. Thrown before any state changes.
class InvalidInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A saved state is cut, corrupted or of another kind.
class InvalidState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class Value>
void require_between(std::string_view field, Value value, std::type_identity_t<Value> low,
                     std::type_identity_t<Value> high) {
  if (value >= low && value <= high) return;
  throw InvalidOption(text(field, " is ", value, ", but must be from ", low, " to ", high));
}

template <class Value>
void require_between(std::string_view field, const std::optional<Value>& value, std::type_identity_t<Value> low,
                     std::type_identity_t<Value> high) {
  if (value) require_between(field, *value, low, high);
}

inline void require_positive(std::string_view field, std::optional<double> value) {
  if (!value || *value > 0) return;
  throw InvalidOption(text(field, " is ", *value, ", but must be above 0"));
}

}  // namespace detail
}  // namespace reprocs
