// Draws the README's picture: a light is switched on in a video, and MOG2 is given the same frames.
#include <iostream>
#include <string>
#include <vector>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include <reprocs/video/background_subtractor.hpp>

namespace {

constexpr int switch_frame = 200;
constexpr int shown_frame = switch_frame + 2;

/// Bluish dusk, and then a warm floodlight that is strongest on the left.
cv::Mat lit(const cv::Mat& frame, bool floodlight) {
  const cv::Vec3f dusk(0.6F, 0.5F, 0.45F);
  const cv::Mat3f corners =
      floodlight ? cv::Mat3f({1, 2}, {{0.95F, 1.05F, 1.1F}, {0.8F, 0.85F, 0.9F}}) : cv::Mat3f(1, 1, dusk);
  cv::Mat light;
  cv::resize(corners, light, frame.size());
  cv::Mat result;
  cv::multiply(frame, light, result, 1, CV_8U);
  return result;
}

cv::Mat panel(const cv::Mat& image, const std::string& title) {
  cv::Mat shown;
  cv::resize(image, shown, {320, 320 * image.rows / image.cols}, 0, 0, cv::INTER_AREA);
  if (shown.channels() == 1) cv::cvtColor(shown, shown, cv::COLOR_GRAY2BGR);
  cv::copyMakeBorder(shown, shown, 30, 3, 3, 3, cv::BORDER_CONSTANT, cv::Scalar::all(225));
  cv::putText(shown, title, {6, 21}, cv::FONT_HERSHEY_SIMPLEX, 0.55, cv::Scalar::all(0), 1, cv::LINE_AA);
  return shown;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: video_light_switch VIDEO PICTURE.png\n";
    return 2;
  }
  const cv::Ptr<cv::BackgroundSubtractor> ours = reprocs::create_background_subtractor();
  const cv::Ptr<cv::BackgroundSubtractor> mog2 = cv::createBackgroundSubtractorMOG2();
  cv::VideoCapture video(argv[1]);
  cv::Mat frame;
  cv::Mat our_mask;
  cv::Mat mog2_mask;
  for (int number = 0; number <= shown_frame; ++number) {
    if (!video.read(frame)) {
      std::cerr << "cannot read frame " << number << " of " << argv[1] << '\n';
      return 1;
    }
    frame = lit(frame, number >= switch_frame);
    ours->apply(frame, our_mask);
    mog2->apply(frame, mog2_mask);
  }
  cv::Mat background;
  ours->getBackgroundImage(background);
  cv::Mat picture;
  cv::hconcat(std::vector{panel(frame, "Input, just after the switch"), panel(background, "reprocs: background"),
                          panel(our_mask, "reprocs: mask"), panel(mog2_mask, "MOG2: mask")},
              picture);
  if (cv::imwrite(argv[2], picture, {cv::IMWRITE_PNG_COMPRESSION, 9})) return 0;
  std::cerr << "cannot write " << argv[2] << '\n';
  return 1;
}
