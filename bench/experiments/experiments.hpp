#pragma once

#include <string>

#include <reprocs/core/types.hpp>

// Each experiment prints a summary, and writes its CSV and its plot into the working directory.
namespace reprocs::experiments {

void norst_tracking(int seeds);
void norst_offline(int seeds);
void settling(int seeds);
void cpca_simulated(int seeds);
void speed(int seeds);

struct VideoSource {
  std::string path;  ///< A video file, or a printf pattern of images.
  Index frames = 0;
};

void norst_video(const VideoSource& source, int width);
void cpca_background(const VideoSource& source, int seeds);

}  // namespace reprocs::experiments
