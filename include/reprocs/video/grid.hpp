#pragma once

#include <algorithm>
#include <cstdint>

#include <opencv2/core.hpp>

#include <reprocs/core/types.hpp>

namespace reprocs::video {

/// One value per cell, row after row. Several planes may follow one another in one vector.
using Plane = Vector<float>;

/// 0 or 255 per cell.
using Flags = Vector<std::uint8_t>;
inline constexpr std::uint8_t flagged = 255;

/// Added to a running mean, so that it cannot decay into denormals, which are slow.
inline constexpr float above_denormals = 1e-6F;

/// Neighbouring cells that are worked on together, so that a whole formula costs one pass over memory.
inline constexpr Index pack_size = 16;
using Pack = Eigen::Array<float, pack_size, 1>;

inline Eigen::Map<Pack> pack(float* first) { return Eigen::Map<Pack>(first); }
inline Eigen::Map<const Pack> pack(const float* first) { return Eigen::Map<const Pack>(first); }

/// A plane, indexed (x, y).
using Field = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

/// The reduced image that the model lives on. A frame is three planes of it: blue, green and red, from 0 to 255.
struct Grid {
  static constexpr int least_side = 16;

  int width = 0;
  int height = 0;

  [[nodiscard]] Index cells() const { return Index{width} * height; }
  /// A plane's length: its cells, padded to whole packs.
  [[nodiscard]] Index stride() const { return (cells() + pack_size - 1) / pack_size * pack_size; }
  [[nodiscard]] Index cell(int x, int y) const { return Index{y} * width + x; }
  [[nodiscard]] bool contains(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  [[nodiscard]] cv::Size size() const { return {width, height}; }
  bool operator==(const Grid&) const = default;

  /// OpenCV's view of a plane. It has no read-only image, so constness is left to the caller.
  template <class T>
  [[nodiscard]] cv::Mat_<T> image(const Vector<T>& planes, Index plane = 0) const {
    return {height, width, const_cast<T*>(planes.data()) + plane * stride()};
  }

  /// Eigen's view of a plane.
  [[nodiscard]] Eigen::Map<Field> array(float* plane) const { return {plane, width, height}; }
  [[nodiscard]] Eigen::Map<const Field> array(const float* plane) const { return {plane, width, height}; }

  /// Visits about `count` packs spread over the grid, clear of its first and last rows.
  template <class Visit>
  void sample(Index count, Visit&& visit) const {
    const Index room = cells() - 2 * Index{width} - pack_size;
    const Index gap = std::max(pack_size, room / count);
    for (Index first = 0, turn = 0; first + gap - pack_size <= room; first += gap, ++turn) {
      visit(width + first + turn * 61 % (gap - pack_size + 1));  // Staggered, or they could line up in columns.
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("width", width);
    archive("height", height);
    archive.expect(std::min(width, height) >= least_side && std::max(width, height) <= 1 << 15, "the grid's size");
  }
};

/// A pack of colours, as brightness and two differences that are 0 for grey.
struct Colour {
  Pack luma, warm, green;

  [[nodiscard]] static Colour at(const float* blue, Index stride) {
    const Pack luma = (pack(blue) + pack(blue + stride) + pack(blue + 2 * stride)) * (1.0F / 3);
    return {luma, (pack(blue + 2 * stride) - pack(blue)) * 0.5F, (pack(blue + stride) - luma) * 0.75F};
  }
};

[[gnu::flatten]] inline void find_luma(const Grid& grid, const Plane& colours, Plane& luma) {
  const Index stride = grid.stride();
  luma.resize(stride);
  for (Index i = 0; i < stride; i += pack_size) pack(&luma[i]) = Colour::at(&colours[i], stride).luma;
}

/// The mean of each 3x3 block, several times faster than cv::blur, which sums floats in double.
[[gnu::flatten]] inline void smooth(const Grid& grid, const Plane& input, Plane& output, Plane& scratch) {
  const Index width = grid.width;
  const Index inner = grid.cells() - 2 * width;
  const Index last = inner + width;
  scratch.resize(grid.cells());
  scratch.segment(width, inner) = input.head(inner) + input.segment(width, inner) + input.segment(2 * width, inner);
  scratch.head(width) = 2 * input.head(width) + input.segment(width, width);
  scratch.tail(width) = 2 * input.segment(last, width) + input.segment(inner, width);

  const Index middle = grid.cells() - 2;
  output.resize(grid.stride());
  output.segment(1, middle) = (scratch.head(middle) + scratch.segment(1, middle) + scratch.tail(middle)) * (1.0F / 9);
  for (Index left = 0; left < grid.cells(); left += width) {
    const Index right = left + width - 1;
    output[left] = (2 * scratch[left] + scratch[left + 1]) / 9;
    output[right] = (2 * scratch[right] + scratch[right - 1]) / 9;
  }
  output.tail(grid.stride() - grid.cells()).setZero();
}

}  // namespace reprocs::video
