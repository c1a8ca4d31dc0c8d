#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include <reprocs/video/background_subtractor.hpp>

namespace reprocs::video::testing {

/// Random colours that change over about `grain` pixels.
inline cv::Mat3f texture(cv::Size size, std::uint64_t seed, int grain = 8) {
  cv::Mat3f coarse(size.height / grain + 2, size.width / grain + 2);
  cv::RNG(seed).fill(coarse, cv::RNG::UNIFORM, 70, 180);
  cv::Mat3f fine;
  cv::resize(coarse, fine, size);
  return fine;
}

struct Prop {
  cv::Rect place;
  cv::Scalar colour{20, 20, 230};
};

/// Films props in front of a backdrop.
struct Stage {
  explicit Stage(cv::Size size = {160, 120}, std::uint64_t seed = 1) : backdrop(texture(size, seed)), random(seed) {}

  [[nodiscard]] cv::Mat film(const std::vector<Prop>& props = {}) {
    cv::Mat scene = backdrop.clone();
    for (const Prop& prop : props) scene(prop.place) = prop.colour;
    if (!light.empty()) scene = scene.mul(light);
    if (shift != cv::Point2d()) {
      cv::warpAffine(scene, scene, cv::Matx23d(1, 0, shift.x, 0, 1, shift.y), scene.size(), cv::INTER_LINEAR,
                     cv::BORDER_REFLECT);
    }
    cv::Mat grain(scene.size(), CV_32FC3);
    random.fill(grain, cv::RNG::NORMAL, 0, noise);
    cv::Mat frame;
    cv::add(scene, grain, frame, cv::noArray(), CV_8U);
    return frame;
  }

  void set_light(double gain) { light = cv::Mat(backdrop.size(), CV_32FC3, cv::Scalar::all(gain)); }

  cv::Mat backdrop;
  cv::Mat light;
  cv::Point2d shift;
  double noise = 2;
  cv::RNG random;
};

/// Intersection over union.
inline double overlap(const cv::Mat& mask, const cv::Rect& truth) {
  const double common = cv::countNonZero(mask(truth));
  return common / (cv::countNonZero(mask) + truth.area() - common);
}

inline bool identical(const cv::Mat& first, const cv::Mat& second) {
  return first.size() == second.size() && first.type() == second.type() && cv::norm(first, second, cv::NORM_INF) == 0;
}

/// The mean absolute difference.
inline double distance(const cv::Mat& first, const cv::Mat& second) {
  cv::Mat difference;
  cv::subtract(first, second, difference, cv::noArray(), CV_64F);
  return cv::norm(difference, cv::NORM_L1) / static_cast<double>(first.total()) / first.channels();
}

class Filming : public ::testing::Test {
 protected:
  /// Returns the last mask.
  cv::Mat show(int frames, const std::vector<Prop>& props = {}, double learning_rate = -1) {
    cv::Mat mask;
    for (int t = 0; t < frames; ++t) mask = show(stage.film(props), learning_rate);
    return mask;
  }

  cv::Mat show(const cv::Mat& frame, double learning_rate = -1) {
    cv::Mat mask;
    subtractor.apply(frame, mask, learning_rate);
    if (subtractor.scene_change()) changes_began.push_back(subtractor.scene_change()->began);
    return mask;
  }

  [[nodiscard]] cv::Mat background() const {
    cv::Mat image;
    subtractor.getBackgroundImage(image);
    return image;
  }

  Stage stage;
  BackgroundSubtractor subtractor;
  Prop box{{61, 35, 24, 45}};
  std::vector<FrameIndex> changes_began;
};

}  // namespace reprocs::video::testing
