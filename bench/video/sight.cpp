#include <cstdio>
#include <stdexcept>

#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include <reprocs/video/background_subtractor.hpp>

#include "subtractors.hpp"

namespace reprocs::bench {
namespace {

/// A subtractor that has learned a scene, and is then shown squares in it while it learns nothing.
class Watcher {
 public:
  /// A still scene is the video's first frame, with noise added.
  Watcher(bool ours, const std::filesystem::path& video, cv::Size size, bool still) : ours_(ours) {
    constexpr int training_frames = 60;
    constexpr double noise = 2;
    subtractor_ = create_background_subtractor();
    if (!ours) subtractor_ = cv::createBackgroundSubtractorMOG2(500, 16, /*detectShadows=*/false);
    cv::VideoCapture capture(video.string());
    cv::RNG random(1);
    cv::Mat scene;
    cv::Mat grain = cv::Mat::zeros(size, CV_16SC3);
    for (int t = 0; t <= training_frames; ++t) {
      if (t == 0 || !still) {
        if (!capture.read(scene)) throw std::runtime_error("cannot read enough frames from " + video.string());
        cv::resize(scene, scene, size, 0, 0, size.width < scene.cols ? cv::INTER_AREA : cv::INTER_LINEAR);
      }
      if (still) random.fill(grain, cv::RNG::NORMAL, 0, noise);
      cv::add(scene, grain, frame_, cv::noArray(), CV_8U);
      if (t < training_frames) subtractor_->apply(frame_, mask_);
    }
  }

  /// Whether it marks half the pixels of 12 squares that are this much brighter than the scene.
  bool finds(int side, int contrast) {
    const cv::Mat frame = frame_.clone();
    cv::Mat truth = cv::Mat::zeros(frame.size(), CV_8U);
    for (int i = 0; i < 12; ++i) {
      const cv::Rect square(frame.cols * (1 + 2 * (i % 4)) / 9 + i, frame.rows * (1 + 2 * (i / 4)) / 7 + i, side, side);
      frame(square) += cv::Scalar::all(contrast);
      truth(square) = 255;
    }
    subtractor_->apply(frame, mask_, 0);
    if (!ours_) cv::medianBlur(mask_, mask_, 3);
    return 2 * cv::countNonZero(mask_ & truth) >= cv::countNonZero(truth);
  }

 private:
  bool ours_;
  cv::Ptr<cv::BackgroundSubtractor> subtractor_;
  cv::Mat frame_;
  cv::Mat mask_;
};

}  // namespace

void measure_sight(const std::filesystem::path& video) {
  std::printf("The smallest square at a contrast of 60, and the least contrast of one of 16 pixels\n");
  for (const cv::Size& size : {cv::Size(320, 240), cv::Size(1920, 1080)}) {
    for (const bool still : {true, false}) {
      std::printf("%dx%d, %s:", size.width, size.height, still ? "still" : "busy");
      for (const bool ours : {true, false}) {
        Watcher watcher(ours, video, size, still);
        int side = 1;
        while (side < 16 && !watcher.finds(side, 60)) ++side;
        int contrast = 1;
        while (contrast < 60 && !watcher.finds(16, contrast)) ++contrast;
        std::printf("  %s %d pixels, %d grey levels", ours ? "reprocs" : "MOG2", side, contrast);
      }
      std::printf("\n");
    }
  }
}

}  // namespace reprocs::bench
