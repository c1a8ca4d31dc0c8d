#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/types.hpp>

// One `serialize` member names a type's fields for both directions. docs/state-format.md gives the bytes.
namespace reprocs::detail {

static_assert(std::endian::native == std::endian::little && sizeof(Index) == 8,
              "saved states need a little-endian 64-bit machine");

template <class T>
concept PlainValue = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept DenseMatrix = std::is_base_of_v<Eigen::PlainObjectBase<T>, T>;

/// A string, or a vector of numbers: its elements need no framing.
template <class T>
concept PlainSequence = !DenseMatrix<T> && PlainValue<typename T::value_type> && requires(T values) {
  values.data();
};

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;
template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

/// A type that keeps its fields encoded, in a string `bytes`, as Fields does.
template <class T>
concept Encoded = requires {
  typename T::encoded_type;
};

inline void expect_state(bool holds, std::string_view what) {
  if (!holds) throw InvalidState(text("the saved state is inconsistent in ", what));
}

/// Takes bytes from the front of a payload, and never past its end.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return bytes_; }

  std::string_view take(std::uint64_t count, std::size_t size = 1) {
    expect_state(count <= bytes_.size() / size, "a length");
    const std::string_view taken = bytes_.substr(0, count * size);
    bytes_.remove_prefix(taken.size());
    return taken;
  }

  template <class Number>
  Number number() {
    Number value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  /// A matrix's rows and columns.
  std::pair<Index, Index> shape() {
    const auto rows = number<Index>();
    const auto cols = number<Index>();
    expect_state(std::min(rows, cols) >= 0 && std::max(rows, cols) < (Index{1} << 31U), "a matrix's shape");
    return {rows, cols};
  }

 private:
  std::string_view bytes_;
};

/// What a `serialize` member calls. `Direction` moves the bytes.
template <class Direction>
class Archive {
 public:
  /// When loading, a field that the state lacks keeps its value.
  template <std::size_t Size, class T>
  void operator()(const char (&name)[Size], T& value) {
    static_assert(Size > 1 && Size <= 256, "a field's name must have 1 to 255 characters");
    static_cast<Direction&>(*this).field(name, value);
  }

  /// Fields without names are matched by their order.
  template <class... Values>
  void operator()(Values&... values) {
    (static_cast<Direction&>(*this).field("", values), ...);
  }

  /// Throws InvalidState, naming `what`, unless the invariant holds.
  static void expect(bool holds, std::string_view what) { expect_state(holds, what); }
};

/// Each field's length comes before it, so a value is walked twice: once to measure, and once to write.
class Writer : public Archive<Writer> {
 public:
  static constexpr bool loading = false;
  using Sink = std::function<void(std::string_view)>;

  /// Returns the number of bytes that write() will give.
  template <class T>
  std::uint64_t measure(const T& value) {
    encode(unlocked(value));
    return written_;
  }

  template <class T>
  void write(const T& value, Sink sink) {
    sink_ = std::move(sink);
    next_field_ = 0;
    encode(unlocked(value));
  }

  template <class T>
  void field(std::string_view name, T& value) {
    const std::size_t position = next_field_++;
    if (!sink_) lengths_.push_back(0);
    const auto name_size = static_cast<std::uint8_t>(name.size());
    put(&name_size, 1);
    put(name.data(), name.size());
    put(&lengths_[position], 1);
    const std::uint64_t start = written_;
    encode(value);
    lengths_[position] = written_ - start;
  }

 private:
  /// `serialize` is not const because it also loads. A Writer only reads the fields.
  template <class T>
  static T& unlocked(const T& value) {
    return const_cast<T&>(value);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  }

  template <class T>
  void put(const T* first, std::size_t count) {
    written_ += count * sizeof(T);
    if (sink_ && count > 0) sink_({reinterpret_cast<const char*>(first), count * sizeof(T)});
  }

  template <class T>
  void encode(T& value) {
    if constexpr (PlainValue<T>) {
      put(&value, 1);
    } else if constexpr (DenseMatrix<T>) {
      static_assert(!T::IsRowMajor || T::IsVectorAtCompileTime, "a saved matrix must be stored column by column");
      for (const Index size : {value.rows(), value.cols()}) put(&size, 1);
      put(value.data(), static_cast<std::size_t>(value.size()));
    } else if constexpr (PlainSequence<T>) {
      put(value.data(), value.size());
    } else if constexpr (is_optional<T>) {
      if (value) field("", *value);
    } else if constexpr (is_vector<T>) {
      for (auto& element : value) field("", element);
    } else if constexpr (Encoded<T>) {
      encode(value.bytes);
    } else {
      value.serialize(*this);
    }
  }

  Sink sink_;  // Empty while measuring.
  std::vector<std::uint64_t> lengths_;
  std::size_t next_field_ = 0;
  std::uint64_t written_ = 0;
};

template <class T>
std::string encoded(const T& value) {
  std::string bytes;
  Writer writer;
  bytes.reserve(writer.measure(value));
  writer.write(value, [&bytes](std::string_view part) { bytes += part; });
  return bytes;
}

/// The fields of one value.
class Reader : public Archive<Reader> {
 public:
  static constexpr bool loading = true;

  struct Field {
    std::string_view name;
    std::string_view bytes;
  };

  explicit Reader(std::string_view bytes) {
    for (ByteCursor cursor(bytes); !cursor.rest().empty();) {
      const std::string_view name = cursor.take(cursor.number<std::uint8_t>());
      fields_.push_back({name, cursor.take(cursor.number<std::uint64_t>())});
    }
  }

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  template <class T>
  void field(std::string_view name, T& value) {
    if (const Field* found = find(name)) decode(found->bytes, value);
  }

  template <class T>
  static void decode(std::string_view bytes, T& value) {
    if constexpr (PlainValue<T>) {
      copy(bytes, &value, 1);
    } else if constexpr (DenseMatrix<T>) {
      decode_matrix(ByteCursor(bytes), value);
    } else if constexpr (PlainSequence<T>) {
      value.resize(bytes.size() / sizeof(typename T::value_type));
      copy(bytes, value.data(), value.size());
    } else if constexpr (is_optional<T> || is_vector<T>) {
      decode_elements(Reader(bytes), value);
    } else if constexpr (Encoded<T>) {
      value.bytes = bytes;
    } else {
      Reader parts(bytes);
      value.serialize(parts);
    }
  }

 private:
  const Field* find(std::string_view name) {
    for (std::size_t k = name.empty() ? next_unnamed_ : 0; k < fields_.size(); ++k) {
      if (fields_[k].name != name) continue;
      if (name.empty()) next_unnamed_ = k + 1;
      return &fields_[k];
    }
    return nullptr;
  }

  template <class T>
  static void copy(std::string_view bytes, T* first, std::size_t count) {
    expect(bytes.size() == count * sizeof(T), "a length");
    if constexpr (std::is_same_v<T, bool>) {
      expect(bytes.find_first_not_of(std::string_view("\0\1", 2)) == std::string_view::npos, "a flag");
    }
    if (count > 0) std::memcpy(first, bytes.data(), bytes.size());
  }

  template <class T>
  static void decode_matrix(ByteCursor cursor, T& matrix) {
    const auto [rows, cols] = cursor.shape();
    const auto fits = [](Index size, Index fixed) { return fixed == Eigen::Dynamic || size == fixed; };
    expect(fits(rows, T::RowsAtCompileTime) && fits(cols, T::ColsAtCompileTime), "a matrix's shape");
    const auto size = static_cast<std::size_t>(rows * cols);
    ByteCursor(cursor).take(size, sizeof(typename T::Scalar));  // Checks the length before allocating.
    matrix.resize(rows, cols);
    copy(cursor.rest(), matrix.data(), size);
  }

  template <class T>
  static void decode_elements(const Reader& elements, T& value) {
    value = T();
    expect(is_vector<T> || elements.fields_.size() <= 1, "an optional value");
    for (const Field& element : elements.fields_) {
      if constexpr (is_vector<T>) {
        decode(element.bytes, value.emplace_back());
      } else {
        value = typename T::value_type();
        decode(element.bytes, *value);
      }
    }
  }

  std::vector<Field> fields_;
  std::size_t next_unnamed_ = 0;
};

}  // namespace reprocs::detail
