// Prints how much of each frame of a video is foreground. Only one line differs from a program that uses MOG2.
#include <iostream>

#include <opencv2/videoio.hpp>

#include <reprocs/video/background_subtractor.hpp>

int main(int argc, char** argv) {
  cv::VideoCapture video;
  if (argc != 2 || !video.open(argv[1])) {
    std::cerr << "usage: video_subtract READABLE_VIDEO\n";
    return 2;
  }
  const cv::Ptr<cv::BackgroundSubtractor> subtractor = reprocs::create_background_subtractor();
  for (cv::Mat frame, mask; video.read(frame);) {
    subtractor->apply(frame, mask);
    std::cout << cv::countNonZero(mask) << " pixels\n";
  }
}
