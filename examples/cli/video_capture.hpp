#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <opencv2/videoio.hpp>

#include "video_source.hpp"

namespace reprocs::cli {

/// What OpenCV decodes: a video file, a stream or a camera. It goes on past damaged frames, and counts them.
class VideoCapture final : public VideoSource {
 public:
  /// `address` is as FFmpeg takes it.
  VideoCapture(const std::string& address, Facts facts);
  explicit VideoCapture(int camera);

  Frame next() override;
  [[nodiscard]] const Facts& facts() const override { return facts_; }

 private:
  void read_properties();
  void ask_for_whole_depth();
  [[noreturn]] void refuse_depth() const;
  std::optional<std::int64_t> skipped_by_the_clock();

  Facts facts_;
  cv::VideoCapture capture_;
  int wanted_bits_ = 8;
  double last_time_ = -1;  // In milliseconds.
  std::int64_t steps_ = 0;
  bool regular_ = true;  // Every frame so far came on the beat of the frame rate.
};

}  // namespace reprocs::cli
