#pragma once

#include <exception>
#include <sstream>
#include <string>
#include <string_view>

#include <nanobind/nanobind.h>

#include <reprocs/core/errors.hpp>

// The build names each module after the vector units that it is for. This expands that name.
#define REPROCS_DEFINE_MODULE(name, variable) NB_MODULE(name, variable)

// What the modules share.
namespace reprocs::python {

namespace nb = nanobind;

/// Makes InvalidState a ValueError, as the library's other errors are by their base.
inline void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InvalidState& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
  });
}

/// Leaves `value` alone if the option is absent or None.
template <class Value>
void read_option(const nb::dict& options, const char* name, Value& value) {
  if (!options.contains(name) || options[name].is_none() || nb::try_cast(options[name], value)) return;
  throw InvalidOption(detail::text(name, " cannot be ", nb::repr(options[name]).c_str()));
}

inline nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

inline std::istringstream stream_of(const nb::bytes& bytes) {
  return std::istringstream(std::string(bytes.c_str(), bytes.size()));
}

}  // namespace reprocs::python
