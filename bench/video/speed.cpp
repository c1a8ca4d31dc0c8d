#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <malloc.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include <reprocs/stats/robust_scale.hpp>

#include "bench/speed/timing.hpp"
#include "subtractors.hpp"

namespace reprocs::bench {
namespace {

using Clip = std::vector<cv::Mat>;

Clip read_clip(const std::filesystem::path& video, cv::Size size, std::size_t count) {
  cv::VideoCapture capture(video.string());
  Clip clip(count);
  cv::Mat frame;
  for (cv::Mat& resized : clip) {
    if (!capture.read(frame)) throw std::runtime_error("cannot read enough frames from " + video.string());
    cv::resize(frame, resized, size, 0, 0, size.width < frame.cols ? cv::INTER_AREA : cv::INTER_LINEAR);
  }
  return clip;
}

/// The clip, and then all that makes a frame costly: a light switch, a shaken camera, and a new scene.
Clip with_upsets(Clip clip) {
  for (std::size_t t = 0; t < 60; ++t) {
    cv::Mat frame = 0.5 * clip[t];
    const double jolt = t >= 10 && t < 20 ? 0.01 * frame.cols * (static_cast<double>(t % 5) - 2) : 0;
    cv::warpAffine(frame, frame, cv::Matx23d(1, 0, jolt, 0, 1, -jolt), frame.size(), cv::INTER_NEAREST,
                   cv::BORDER_REFLECT);
    if (t >= 20) cv::flip(frame, frame, -1);
    clip.push_back(frame);
  }
  return clip;
}

double heap_megabytes() {
  const auto heap = mallinfo2();
  return 1e-6 * static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// Each frame's least time over several runs, which leaves out what other programs did to it.
struct FrameTimes {
  std::vector<double> seconds;
  double megabytes = 0;

  void run(const Contender& contender, const Clip& clip) {
    seconds.resize(clip.size(), 1e9);
    cv::Mat mask(clip[0].size(), CV_8U);
    const double heap_before = heap_megabytes();
    const cv::Ptr<cv::BackgroundSubtractor> subtractor = contender.create();
    for (std::size_t t = 0; t < clip.size(); ++t) {
      seconds[t] = std::min(seconds[t], seconds_for([&] { subtractor->apply(clip[t], mask); }));
    }
    megabytes = heap_megabytes() - heap_before;
  }

  // Both leave out the first frame.
  [[nodiscard]] double mean() const {
    return std::accumulate(seconds.begin() + 1, seconds.end(), 0.0) / detail::real(detail::count(seconds) - 1);
  }
  [[nodiscard]] double worst_over_median() const {
    const Vector<double> later = Vector<double>::Map(seconds.data() + 1, detail::count(seconds) - 1);
    return later.maxCoeff() / detail::median(later);
  }
};

void time_at_size(const std::filesystem::path& video, cv::Size size, std::size_t frames) {
  constexpr int turns = 3;
  const Clip clip = read_clip(video, size, frames);
  const Clip upset_clip = with_upsets(clip);
  std::array<FrameTimes, 4> times;
  FrameTimes upset;
  for (int turn = 0; turn < turns; ++turn) {
    // KNN and GSOC are too slow to repeat, and too far off for it to matter.
    for (std::size_t i = 0; i < (turn == 0 ? times.size() : 2); ++i) times[i].run(contenders[i], clip);
    upset.run(contenders[0], upset_clip);
  }
  std::printf("%dx%d, %zu frames\n%-10s %10s %12s %14s %8s\n", size.width, size.height, frames, "", "ms a frame",
              "times ours", "worst/median", "MB");
  for (std::size_t i = 0; i < times.size(); ++i) {
    std::printf("%-10s %10.3f %12.1f %14.1f %8.1f\n", contenders[i].name, 1e3 * times[i].mean(),
                times[i].mean() / times[0].mean(), times[i].worst_over_median(), times[i].megabytes);
  }
  std::printf("reprocs, with a light switch, a shaken camera and a new scene: worst/median %.1f\n\n",
              upset.worst_over_median());
}

}  // namespace

void time_subtractors(const std::filesystem::path& video) {
  time_at_size(video, {320, 240}, 300);
  time_at_size(video, {1280, 720}, 80);
  time_at_size(video, {1920, 1080}, 60);
}

}  // namespace reprocs::bench
