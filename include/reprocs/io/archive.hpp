#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/finite.hpp>
#include <reprocs/core/types.hpp>

// One `serialize` member lists a type's fields for both directions. docs/state-format.md gives the bytes.
namespace reprocs::detail {

static_assert(std::endian::native == std::endian::little && sizeof(Index) == 8,
              "saved states need a little-endian 64-bit machine");

template <class T>
concept PlainValue = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// The walk over a value's fields. `Direction` moves the bytes.
template <class Direction>
class Archive {
 public:
  template <class... Fields>
  void operator()(Fields&... fields) {
    (visit(fields), ...);
  }

  /// States what a sound value satisfies, so that a damaged one is refused.
  void expect(bool holds, std::string_view what) {
    if (!holds) throw InvalidState(text("the saved state is inconsistent in ", what));
  }

 private:
  Direction& self() { return static_cast<Direction&>(*this); }

  template <class T>
  void visit_all(T* first, std::size_t size) {
    if constexpr (PlainValue<T> && !std::is_same_v<T, bool>) {
      if (size > 0) self().transfer(first, size * sizeof(T));
    } else {
      for (std::size_t i = 0; i < size; ++i) visit(first[i]);
    }
  }

  template <class T>
  void visit(T& value) {
    if constexpr (PlainValue<T>) {
      visit_all(&value, 1);
    } else if constexpr (std::is_base_of_v<Eigen::PlainObjectBase<T>, T>) {
      visit_matrix(value);
    } else {
      value.serialize(self());
    }
  }

  void visit(bool& value) {
    auto byte = static_cast<std::uint8_t>(value);
    visit(byte);
    expect(byte <= 1, "a flag");
    if constexpr (Direction::loading) value = byte != 0;
  }

  template <class T>
  void visit(std::optional<T>& value) {
    bool present = value.has_value();
    visit(present);
    if constexpr (Direction::loading) value = present ? std::optional<T>(T{}) : std::nullopt;
    if (value) visit(*value);
  }

  void visit(std::string& value) { visit_sequence(value); }

  template <class T>
  void visit(std::vector<T>& value) {
    visit_sequence(value);
  }

  template <class Sequence>
  void visit_sequence(Sequence& value) {
    using Element = typename Sequence::value_type;
    std::uint64_t size = value.size();
    visit(size);
    if constexpr (Direction::loading && !PlainValue<Element>) {
      value.clear();  // Grown one at a time, so that memory follows the bytes that are really there.
      self().require_room(size, 1);
      while (value.size() < size) visit(value.emplace_back());
    } else {
      if constexpr (Direction::loading) {
        self().require_room(size, sizeof(Element));
        value.resize(size);
      }
      visit_all(value.data(), size);
    }
  }

  template <class T>
  void visit_matrix(T& value) {
    Index rows = value.rows();
    Index cols = value.cols();
    (*this)(rows, cols);
    if constexpr (Direction::loading) {
      const auto fits = [](Index size, Index fixed) {
        return size >= 0 && size < (Index{1} << 31U) && (fixed == Eigen::Dynamic || size == fixed);
      };
      expect(fits(rows, T::RowsAtCompileTime) && fits(cols, T::ColsAtCompileTime), "a matrix's shape");
      self().require_room(static_cast<std::uint64_t>(rows * cols), sizeof(typename T::Scalar));
      value.resize(rows, cols);
    }
    visit_all(value.data(), static_cast<std::size_t>(value.size()));
  }
};

/// Hands each run of bytes to `Sink`.
template <class Sink>
class Writer : public Archive<Writer<Sink>> {
 public:
  static constexpr bool loading = false;

  explicit Writer(Sink sink) : sink_(sink) {}
  void transfer(const void* bytes, std::size_t size) { sink_(std::string_view(static_cast<const char*>(bytes), size)); }

 private:
  Sink sink_;
};

class Reader : public Archive<Reader> {
 public:
  static constexpr bool loading = true;

  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool finished() const { return bytes_.empty(); }

  void require_room(std::uint64_t count, std::size_t size) { expect(count <= bytes_.size() / size, "a length"); }

  void transfer(void* bytes, std::size_t size) {
    require_room(size, 1);
    std::memcpy(bytes, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

 private:
  std::string_view bytes_;
};

}  // namespace reprocs::detail
