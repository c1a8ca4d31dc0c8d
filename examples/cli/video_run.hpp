#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <reprocs/video/options.hpp>

namespace reprocs::cli {

/// The arguments of `reprocs video`. Empty paths are not used.
struct VideoJob {
  std::string input;
  std::string mask, background, foreground, preview, events, objects, state;
  std::string ignore;
  VideoOptions options;
  // Apart from `options`, because they may also change a saved model.
  std::optional<double> sensitivity;
  std::optional<Index> hold;
  bool mark_shadows = false;
  double learning_rate = -1;
  std::optional<double> frame_rate;
  std::optional<std::int64_t> frames;
  int threads = 2;
};

void run_video(const VideoJob& job);

}  // namespace reprocs::cli
