#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <reprocs/core/model.hpp>
#include <reprocs/io/archive.hpp>
#include <reprocs/io/envelope.hpp>
#include <reprocs/io/fields.hpp>
#include <reprocs/io/version1_layout.hpp>

// Turns a payload of version 1 into named fields, which then load as any others do.
namespace reprocs::detail::version1 {

/// The fields of a type in the table. A kind's scalar, as in "GapFiller<float>", makes no difference.
inline std::optional<std::string_view> layout_of(std::string_view type) {
  const std::string key = text('\n', type.substr(0, type.find('<')), '=');
  const std::size_t line = layouts.find(key);
  if (line == std::string_view::npos) return std::nullopt;
  const std::string_view rest = layouts.substr(line + key.size());
  return rest.substr(0, rest.find('\n'));
}

/// The library's types are read by the table. A user's own are read by their `serialize`, in its order.
class Translator : public Archive<Translator> {
 public:
  static constexpr bool loading = true;

  explicit Translator(std::string_view payload) : cursor_(payload) {}

  void require_end() const { expect(cursor_.rest().empty(), "its length"); }

  /// Reads the next value, whose `type` is in the table's notation, and returns it in today's encoding.
  std::string next(std::string_view type) {
    const std::string_view inner = type.substr(1);
    if (is_number(type)) return std::string(cursor_.take(width(type)));
    if (type[0] == 'M' && is_number(inner)) return std::string(matrix(width(inner)));
    if (type[0] == '*' && is_number(inner)) return std::string(cursor_.take(length(), width(inner)));
    Fields fields;
    if (type[0] == '*' || type[0] == '?') {
      for (std::uint64_t left = type[0] == '*' ? length() : presence(); left > 0; --left)
        fields.append("", next(inner));
      return std::move(fields.bytes);
    }
    for (std::string_view layout = layout_of(type).value(); !layout.empty();) {
      const std::string_view entry = layout.substr(1, layout.find(' ', 1) - 1);
      fields.append(entry.substr(0, entry.find(':')), next(entry.substr(entry.find(':') + 1)));
      layout.remove_prefix(entry.size() + 1);
    }
    return std::move(fields.bytes);
  }

  /// The same for a C++ type with a `serialize`.
  template <class T>
  std::string next() {
    if constexpr (requires { typename T::Policies; }) {
      return T::kind() == video_tracker_kind ? next("VideoTracker") : tracker<T>();
    } else if constexpr (std::is_same_v<T, Model<float>> || std::is_same_v<T, Model<double>>) {
      scalar_bytes_ = std::is_same_v<T, Model<float>> ? 4 : 8;
      return next("Model");
    } else {
      if constexpr (requires { T::kind(); }) {
        if (layout_of(T::kind())) return next(T::kind());
      }
      T value;
      value.serialize(*this);
      return encoded(value);
    }
  }

  template <class T>
  void field(std::string_view name, T& value) {
    if (gained_by_model(name)) return;
    if constexpr (PlainValue<T>) {
      Reader::decode(cursor_.take(sizeof(T)), value);
    } else if constexpr (DenseMatrix<T>) {
      Reader::decode(matrix(sizeof(typename T::Scalar)), value);
    } else if constexpr (PlainSequence<T>) {
      Reader::decode(cursor_.take(length(), sizeof(typename T::value_type)), value);
    } else if constexpr (is_optional<T>) {
      value = presence() > 0 ? T(typename T::value_type()) : T();
      if (value) field("", *value);
    } else if constexpr (is_vector<T>) {
      value.clear();
      for (std::uint64_t left = length(); left > 0; --left) field("", value.emplace_back());
    } else {
      Reader::decode(next<T>(), value);
    }
  }

 private:
  static constexpr std::string_view video_tracker_kind = "float scene/scene/scene/given";

  /// A user's model is read through Model::serialize, which has gained the two fields after `weakest_variance`.
  bool gained_by_model(std::string_view name) {
    const bool gained = after_weakest_variance_ && (name == "entry_error" || name == "noise_correlation");
    after_weakest_variance_ = gained || name == "weakest_variance";
    return gained;
  }

  static bool is_number(std::string_view type) { return type.size() == 1; }

  [[nodiscard]] std::size_t width(std::string_view number) const {
    return number == "S" ? scalar_bytes_ : static_cast<std::size_t>(number[0] - '0');
  }

  std::uint64_t length() {
    const auto elements = cursor_.number<std::uint64_t>();
    expect(elements <= cursor_.rest().size(), "a length");
    return elements;
  }

  std::uint64_t presence() {
    const auto flag = cursor_.number<std::uint8_t>();
    expect(flag <= 1, "a flag");
    return flag;
  }

  std::string_view matrix(std::size_t entry_bytes) {
    const std::string_view start = cursor_.rest();
    const auto [rows, cols] = cursor_.shape();
    cursor_.take(static_cast<std::uint64_t>(rows * cols), entry_bytes);
    return start.substr(0, start.size() - cursor_.rest().size());
  }

  template <class T>
  std::string tracker() {
    using Policies = typename T::Policies;
    scalar_bytes_ = sizeof(typename T::Scalar);
    Fields fields{next("Position")};
    fields.append("model", next<typename T::ModelType>());
    fields.append("window", next("Window"));
    fields.append("recovery", next<std::tuple_element_t<0, Policies>>());
    fields.append("detector", next<std::tuple_element_t<1, Policies>>());
    fields.append("update", next<std::tuple_element_t<2, Policies>>());
    fields.append("start", next<std::tuple_element_t<3, Policies>>());
    return std::move(fields.bytes);
  }

  ByteCursor cursor_;
  bool after_weakest_variance_ = false;
  std::size_t scalar_bytes_ = sizeof(float);  // Float for the video tracker, which is read by the table alone.
};

/// Reads the payload of an envelope whose kind is in the table, as fields with the table's names.
inline Fields fields_of(Envelope& envelope) {
  expect_state(layout_of(envelope.kind()).has_value(), "its kind");
  const std::string payload = envelope.payload();
  Translator translator(payload);
  Fields fields{translator.next(envelope.kind())};
  translator.require_end();
  return fields;
}

/// Gives the fields that today's `Object` reads. It is specialised for types whose fields have been reshaped since.
template <class Object>
struct Upgrade {
  static Fields from(Envelope& envelope) {
    envelope.require_kind(Object::kind());
    const std::string payload = envelope.payload();
    Translator translator(payload);
    Fields fields{translator.next<Object>()};
    translator.require_end();
    return fields;
  }
};

}  // namespace reprocs::detail::version1
