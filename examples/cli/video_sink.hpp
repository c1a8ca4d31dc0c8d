#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <opencv2/videoio.hpp>

#include <reprocs/video/frame_format.hpp>

#include "output_file.hpp"
#include "video_pattern.hpp"

namespace reprocs::cli {

/// Writes frames to numbered images, each as it comes, or to a video, which replaces its file on `commit`.
/// A name that is neither throws UsageError, and a failure to write throws DataError.
class VideoSink {
 public:
  enum class Quality { lossless, compact };

  /// Images are numbered on from the `earlier` frames of a resumed model, so that theirs are not replaced.
  VideoSink(const NamedPath& output, Quality quality, double frame_rate, std::int64_t earlier);

  /// `format` scales a deep frame for a file that holds only 8 bits.
  void write(const cv::Mat& frame, const video::FrameFormat& format);
  /// Ends a video and checks it. Finish every output before committing any.
  void finish();
  void commit();

 private:
  void write_image(const cv::Mat& frame);
  void write_video(const cv::Mat& frame);

  std::string path_;
  std::string extension_;
  std::string codec_;
  double frame_rate_;
  std::int64_t earlier_;
  std::int64_t frames_ = 0;
  std::optional<NumberedPath> images_;
  std::optional<StagedFile> video_;
  cv::VideoWriter writer_;
};

}  // namespace reprocs::cli
