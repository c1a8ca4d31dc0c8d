#pragma once

#include <array>
#include <filesystem>

#include <opencv2/video/background_segm.hpp>

namespace reprocs::bench {

struct Contender {
  const char* name;
  cv::Ptr<cv::BackgroundSubtractor> (*create)();
  bool needs_median;  ///< Its raw mask is speckled, so it is scored, though not timed, with a 5x5 median.
  /// The same without shadow detection, if it has any. The better of the two is scored.
  cv::Ptr<cv::BackgroundSubtractor> (*create_plain)() = nullptr;
};

/// Ours first and MOG2 second. All have their default parameters, but for the last: ours at rank 0.
extern const std::array<Contender, 5> contenders;

/// Prints each contender's time per frame, worst frame and memory, on this video's frames at three sizes.
void time_subtractors(const std::filesystem::path& video);

/// Prints the speed of `reprocs video`, beside that of a loop that does the same with MOG2.
void time_video_command(const std::filesystem::path& video);

/// Prints the smallest object and the least contrast that are found, beside MOG2's.
void measure_sight(const std::filesystem::path& video);

/// Prints each contender's F-measure on a folder in the changedetection.net layout.
void score_subtractors(const std::filesystem::path& sequence);

}  // namespace reprocs::bench
