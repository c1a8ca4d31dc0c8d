#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <set>
#include <vector>

#include "row_reader.hpp"

// Numbers such as -9999, which loggers write where they have no reading.
namespace reprocs::cli {

/// Makes gaps of the markers, and of what they become when stored in single precision.
void blank_markers(const std::vector<double>& markers, std::size_t channels, Block& block);

/// Looks for a marker that the user has not named: one exact value that recurs far outside the channels' ranges.
class MarkerSearch {
 public:
  explicit MarkerSearch(const Layout& layout);

  void add(const Block& block);
  /// Tells the user of each value that has newly come under suspicion.
  void report();

 private:
  /// The top of a channel's range, or of its negative's.
  struct Top {
    double highest = -std::numeric_limits<double>::infinity();
    double second = -std::numeric_limits<double>::infinity();
    std::int64_t count = 0;  ///< Of the highest.

    void add(double value);
  };

  const Layout& layout_;
  std::size_t watched_;  ///< The first so many channels.
  std::vector<Top> tops_;
  std::vector<Top> bottoms_;
  std::vector<double> block_highs_;
  std::vector<double> block_lows_;
  std::set<double> reported_;
};

}  // namespace reprocs::cli
