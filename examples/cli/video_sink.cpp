#include "video_sink.hpp"

#include <filesystem>
#include <vector>

#include <opencv2/imgcodecs.hpp>

#include "messages.hpp"
#include "video_images.hpp"

namespace reprocs::cli {
namespace {

/// Empty if the extension is not a video's.
std::string codec_for(const std::string& extension, VideoSink::Quality quality) {
  if (extension == ".mp4" || extension == ".mov") return "mp4v";
  if (extension == ".avi" && quality == VideoSink::Quality::compact) return "MJPG";
  return extension == ".avi" || extension == ".mkv" ? "FFV1" : "";
}

bool holds_depth(const std::string& extension, int depth) {
  return depth == CV_8U || extension == ".tif" || extension == ".tiff" || (extension == ".png" && depth == CV_16U);
}

}  // namespace

VideoSink::VideoSink(const NamedPath& output, Quality quality, double frame_rate, std::int64_t earlier)
    : path_(output.path),
      extension_(lower_extension(path_)),
      codec_(codec_for(extension_, quality)),
      frame_rate_(frame_rate),
      earlier_(earlier),
      images_(NumberedPath::parse(path_)) {
  if (images_ ? !cv::haveImageWriter(path_) : codec_.empty()) {
    throw UsageError(output.option, ' ', path_,
                     " must be a video (.avi, .mkv, .mov or .mp4) or a pattern of images, such as out/%06d.png");
  }
  if (std::filesystem::exists(path_) && !std::filesystem::is_regular_file(path_)) {
    throw DataError("cannot write ", path_, ": it is not an ordinary file");
  }
  if (!images_) video_.emplace(path_);
}

void VideoSink::write(const cv::Mat& frame, const video::FrameFormat& format) {
  cv::Mat narrowed;
  if (!holds_depth(extension_, frame.depth()))
    frame.convertTo(narrowed, CV_8U, format.scale(), -format.black * format.scale());
  ++frames_;
  if (images_) return write_image(narrowed.empty() ? frame : narrowed);
  write_video(narrowed.empty() ? frame : narrowed);
}

void VideoSink::write_image(const cv::Mat& frame) {
  std::vector<unsigned char> bytes;
  try {
    CV_Assert(cv::imencode(extension_, frame, bytes));
  } catch (const cv::Exception&) {
    throw DataError("cannot write ", path_, ": OpenCV cannot store ", cv::typeToString(frame.type()), " frames as ",
                    extension_, "; try .png");
  }
  OutputFile file(images_->at(earlier_ + frames_).string());
  file.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  file.commit();
}

void VideoSink::write_video(const cv::Mat& frame) {
  cv::Mat even;  // OpenCV would cut an odd row or column off.
  cv::copyMakeBorder(frame, even, 0, frame.rows % 2, 0, frame.cols % 2, cv::BORDER_REPLICATE);
  const int fourcc = cv::VideoWriter::fourcc(codec_[0], codec_[1], codec_[2], codec_[3]);
  if (!writer_.isOpened() &&
      !writer_.open(video_->path().string(), cv::CAP_FFMPEG, fourcc, frame_rate_, even.size(), even.channels() > 1)) {
    throw DataError("cannot write ", path_, ": OpenCV has no ", codec_, " codec for ", even.cols, 'x', even.rows,
                    " frames at ", frame_rate_, " a second; try a pattern of images, such as out/%06d.png");
  }
  writer_.write(even);
}

void VideoSink::finish() {
  if (!video_) return;
  writer_.release();
  // cv::VideoWriter reports no errors, so count the packets that arrived. A format of -1 skips their decoding.
  cv::VideoCapture written(video_->path().string(), cv::CAP_FFMPEG, {cv::CAP_PROP_FORMAT, -1});
  std::int64_t found = 0;
  while (written.grab()) ++found;
  if (found != frames_) {
    throw DataError("cannot write ", path_, ": only ", found, " of ", count_of(frames_, "frame"),
                    " were stored; is the disk full?");
  }
}

void VideoSink::commit() {
  if (video_) video_->commit();
}

}  // namespace reprocs::cli
