#pragma once

#include <optional>
#include <string>
#include <utility>

#include <opencv2/video/background_segm.hpp>

#include <reprocs/io/checkpoint.hpp>
#include <reprocs/video/stored_options.hpp>
#include <reprocs/video/stream.hpp>

#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 13
#define REPROCS_OVERRIDE_FROM_OPENCV_4_13 override
#else
#define REPROCS_OVERRIDE_FROM_OPENCV_4_13
#endif

namespace reprocs {

/// A cv::BackgroundSubtractor that shrinks and steadies each frame, pushes it to a VideoTracker, and outlines the
/// objects found. It can be moved but not copied; reprocs::save and reprocs::load keep its whole state.
class BackgroundSubtractor : public cv::BackgroundSubtractor {
 public:
  BackgroundSubtractor() = default;
  explicit BackgroundSubtractor(const VideoOptions& options) : options_(options) { options.validate(); }
  BackgroundSubtractor(BackgroundSubtractor&&) = default;
  BackgroundSubtractor& operator=(BackgroundSubtractor&&) = default;

  /// Writes a mask of the frame's size, 255 on objects. A negative `learning_rate` is automatic, 0 learns nothing, and
  /// 1 starts afresh from this frame, as a frame of another size or type does.
  void apply(cv::InputArray image, cv::OutputArray mask, double learning_rate = -1) override {
    apply(image, cv::noArray(), mask, learning_rate);
  }

  /// The same, where the pixels that are not 0 in `known_foreground` are marked, and kept from the model. A first frame
  /// is all that there is to start from, so it is taken whole.
  void apply(cv::InputArray image, cv::InputArray known_foreground, cv::OutputArray mask,
             double learning_rate = -1) REPROCS_OVERRIDE_FROM_OPENCV_4_13 {
    if (!is_finite(learning_rate)) throw InvalidOption("the learning rate must be finite");
    const cv::Mat frame = image.getMat();
    const video::FrameFormat format(frame, options_.max_cells);
    ignored_.require_size(format.size());
    known_.set(known_foreground.getMat(), format);

    const bool afresh = !stream_ || !stream_->format().matches(frame) || learning_rate >= 1;
    if (afresh) stream_ = video::Stream(frame, options_, frames_);
    change_ = stream_->push(frame, {options_, afresh ? -1 : learning_rate, ignored_, known_}, mask);
    known_.add_to(mask);
    ignored_.clear_from(mask);
    ++frames_;
  }

  /// The background of the last frame learned from, in the frames' size and type. Empty before the first frame.
  void getBackgroundImage(cv::OutputArray background) const override {
    if (!stream_) return background.release();
    stream_->render(background);
  }

  /// Forgets the scene. The options and the ignore mask stay.
  void clear() override {
    stream_.reset();
    change_.reset();
  }
  [[nodiscard]] bool empty() const override { return !stream_; }
  [[nodiscard]] cv::String getDefaultName() const override { return "BackgroundSubtractor_reprocs"; }

  // OpenCV's save, write and read keep the options, and not the model. Once a model has started, a new rank,
  // max_cells or white applies only to the next model.
  using cv::Algorithm::write;
  void write(cv::FileStorage& storage) const override {
    storage << "name" << getDefaultName();
    video::write_options(options_, storage);
  }
  void read(const cv::FileNode& node) override {
    if (!node.isMap() || node["name"].string() != getDefaultName()) {
      throw InvalidInput(detail::text("the node holds no options of a ", getDefaultName()));
    }
    options_ = video::read_options(node);
  }

  /// Pixels where `mask` (CV_8UC1, of the frames' size) is not 0 are never foreground, and do not sway the model.
  /// An empty mask ignores nothing.
  void set_ignore_mask(cv::InputArray mask) {
    video::IgnoredArea area(mask.getMat());
    if (stream_) area.require_size(stream_->format().size());
    ignored_ = std::move(area);
  }

  void set_sensitivity(double sensitivity) { set(&VideoOptions::sensitivity, sensitivity); }
  void set_hold(Index frames) { set(&VideoOptions::hold, frames); }
  void set_mark_shadows(bool mark) { options_.mark_shadows = mark; }

  [[nodiscard]] const VideoOptions& options() const { return options_; }
  [[nodiscard]] FrameIndex frames() const { return frames_; }  ///< The number that the next frame will get.
  /// Set if the last frame confirmed that the camera has moved, gone blank, or shows another scene.
  [[nodiscard]] const std::optional<Change>& scene_change() const { return change_; }

  // These throw InvalidInput before the first frame.
  [[nodiscard]] const VideoTracker& tracker() const { return started().tracker(); }
  [[nodiscard]] const video::FrameFormat& format() const { return started().format(); }
  [[nodiscard]] double white() const { return format().white; }  ///< The value taken for a white pixel.

  static std::string kind() { return "background subtractor"; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("frames", frames_);
    archive("ignored", ignored_);
    archive("stream", stream_);
    archive.expect(frames_ >= 0 && frames_ < FrameIndex{1} << 62U, "the frame count");
  }

 private:
  [[nodiscard]] const video::Stream& started() const {
    if (!stream_) throw InvalidInput("there is no model before the first frame");
    return *stream_;
  }

  template <class Value>
  void set(Value VideoOptions::*field, Value value) {
    VideoOptions changed = options_;
    changed.*field = value;
    changed.validate();
    options_ = changed;
  }

  VideoOptions options_;
  FrameIndex frames_ = 0;
  video::IgnoredArea ignored_;
  std::optional<video::Stream> stream_;
  std::optional<Change> change_;
  video::KnownForeground known_;
};

/// Use it in place of cv::createBackgroundSubtractorMOG2().
inline cv::Ptr<BackgroundSubtractor> create_background_subtractor(const VideoOptions& options = {}) {
  return cv::makePtr<BackgroundSubtractor>(options);
}

}  // namespace reprocs

#undef REPROCS_OVERRIDE_FROM_OPENCV_4_13
