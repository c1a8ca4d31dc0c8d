#pragma once

#include <cstdint>
#include <vector>

#include <reprocs/video/regions.hpp>
#include <reprocs/video/scene.hpp>

namespace reprocs::video {

/// Applies the fine scan's verdicts to patches that are too small for Blobs to judge. Those that touch a larger patch
/// are dropped: they are only the edges of objects, shadows and light.
class Specks {
 public:
  /// `deviating` flags the cells whose smoothed deviation is over the threshold.
  void judge(const Grid& grid, const Flags& fine_verdicts, const Flags& deviating, Flags& verdicts) {
    either_.resize(grid.stride());
    cv::bitwise_or(grid.image(fine_verdicts), grid.image(deviating), grid.image(either_));
    cv::compare(grid.image(either_), 0, grid.image(either_), cv::CMP_NE);
    regions_.find(grid, either_);
    specks_.assign(regions_.count(), {});
    for (const Run& run : regions_.runs()) {
      const auto count = [&](const Flags& flags, std::uint8_t value) {
        return (flags.segment(grid.cell(run.left, run.y), run.length()).array() == value).count();
      };
      Speck& speck = specks_[run.region];
      speck.deviating += count(deviating, flagged);
      speck.object += count(fine_verdicts, Verdict::object);
      speck.ghost += count(fine_verdicts, Verdict::ghost);
    }
    for (const Run& run : regions_.runs()) {
      const Speck& speck = specks_[run.region];
      if (speck.deviating > most_deviating || speck.object + speck.ghost == 0) continue;
      paint(grid, run, speck.ghost > speck.object ? Verdict::ghost : Verdict::object, verdicts);
    }
  }

 private:
  static constexpr Index most_deviating = 30;  // Cells. A larger patch has enough outline for Blobs.

  /// Counts of cells.
  struct Speck {
    Index deviating = 0, object = 0, ghost = 0;
  };

  Flags either_;
  Regions regions_;
  std::vector<Speck> specks_;
};

}  // namespace reprocs::video
