#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include <reprocs/video/grid.hpp>

namespace reprocs::video {

/// std::find by memchr, which is vectorized.
inline const std::uint8_t* find_byte(const std::uint8_t* first, const std::uint8_t* end, int value) {
  const void* found = std::memchr(first, value, static_cast<std::size_t>(end - first));
  return found != nullptr ? static_cast<const std::uint8_t*>(found) : end;
}

/// Cells `left` to `right` - 1 of row `y`.
struct Run {
  int y = 0;
  int left = 0;
  int right = 0;
  std::size_t region = 0;

  [[nodiscard]] int length() const { return right - left; }
};

/// The 4-connected components of a mask, as runs, so that work on them skips the cells outside.
class Regions {
 public:
  /// Finds the regions that hold `value`, which is 0 or `flagged`.
  void find(const Grid& grid, const Flags& mask, std::uint8_t value = flagged) {
    runs_.clear();
    std::size_t above = 0;
    for (int y = 0; y < grid.height; ++y) {
      const std::size_t row_start = runs_.size();
      const std::uint8_t* row = &mask[grid.cell(0, y)];
      const auto next = [&](int from, int wanted) {
        return static_cast<int>(find_byte(row + from, row + grid.width, wanted) - row);
      };
      for (int left = next(0, value); left < grid.width; left = next(runs_.back().right, value)) {
        const int right = next(left, flagged - value);
        runs_.push_back({y, left, right, runs_.size()});
        while (above < row_start && runs_[above].right <= left) ++above;
        for (std::size_t i = above; i < row_start && runs_[i].left < right; ++i) join(i, runs_.size() - 1);
      }
      above = row_start;
    }
    // A run's parent comes before it, so one pass turns parents into region numbers.
    count_ = 0;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      runs_[i].region = runs_[i].region == i ? count_++ : runs_[runs_[i].region].region;
    }
  }

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  std::size_t root(std::size_t run) {
    while (runs_[run].region != run) run = runs_[run].region = runs_[runs_[run].region].region;
    return run;
  }

  void join(std::size_t first, std::size_t second) {
    first = root(first);
    second = root(second);
    runs_[std::max(first, second)].region = std::min(first, second);
  }

  std::vector<Run> runs_;
  std::size_t count_ = 0;
};

inline void paint(const Grid& grid, const Run& run, std::uint8_t value, Flags& mask) {
  std::fill_n(&mask[grid.cell(run.left, run.y)], run.length(), value);
}

}  // namespace reprocs::video
