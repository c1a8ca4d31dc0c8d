#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include <opencv2/video/background_segm.hpp>

#include <reprocs/io/checkpoint.hpp>
#include <reprocs/tracker.hpp>
#include <reprocs/video/ignored_area.hpp>
#include <reprocs/video/known_foreground.hpp>
#include <reprocs/video/plate.hpp>
#include <reprocs/video/scene_detector.hpp>
#include <reprocs/video/scene_recovery.hpp>
#include <reprocs/video/scene_update.hpp>
#include <reprocs/video/stabilizer.hpp>

#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 13
#define REPROCS_OVERRIDE_FROM_OPENCV_4_13 override
#else
#define REPROCS_OVERRIDE_FROM_OPENCV_4_13
#endif

namespace reprocs {

using VideoTracker = Tracker<video::SceneRecovery, video::SceneDetector, video::SceneUpdate>;

/// A cv::BackgroundSubtractor that shrinks and steadies each frame, pushes it to a VideoTracker, and enlarges the
/// objects found. It can be moved but not copied; reprocs::save and reprocs::load keep its whole state.
class BackgroundSubtractor : public cv::BackgroundSubtractor {
 public:
  BackgroundSubtractor() = default;
  explicit BackgroundSubtractor(const VideoOptions& options) : options_(options) { options.validate(); }
  BackgroundSubtractor(BackgroundSubtractor&&) = default;
  BackgroundSubtractor& operator=(BackgroundSubtractor&&) = default;

  /// Writes a 0/255 mask of the frame's size. A negative `learning_rate` is automatic, 0 learns nothing, and 1 starts
  /// afresh from this frame, which may then have another size or type.
  void apply(cv::InputArray image, cv::OutputArray mask, double learning_rate = -1) override {
    apply(image, cv::noArray(), mask, learning_rate);
  }

  /// The same, where the pixels that are not 0 in `known_foreground` are marked, and kept from the model.
  void apply(cv::InputArray image, cv::InputArray known_foreground, cv::OutputArray mask,
             double learning_rate = -1) REPROCS_OVERRIDE_FROM_OPENCV_4_13 {
    if (!is_finite(learning_rate)) throw InvalidOption("the learning rate must be finite");
    const cv::Mat frame = image.getMat();
    const bool afresh = !stream_ || learning_rate >= 1;
    if (!afresh) stream_->format.require_match(frame);
    const video::FrameFormat format = afresh ? video::FrameFormat(frame, options_.max_cells) : stream_->format;
    ignored_.require_size(format.size());
    known_.set(known_foreground.getMat(), format);

    resampler_.load(format, frame);
    change_.reset();
    if (afresh) start(format, frame, frames_);
    const video::SceneStep& step = track(afresh ? -1 : learning_rate);
    if (step.change_detected) change_ = Change{step.change_began};
    if (change_ && !step.blank) {
      adopt_scene(frame);
      mask.create(frame.size(), CV_8U);
      mask.setTo(0);
    } else {
      if (learning_rate != 0 && step.status != Status::undetermined) {
        stream_->plate.renew(format, tracker().model(), frame, stream_->shift());
      }
      resampler_.enlarge(step.coverage, stream_->shift(), mask);
    }
    resampler_.unload();
    known_.add_to(mask);
    ignored_.clear_from(mask);
    ++frames_;
  }

  /// The background of the last frame learned from, in the frames' size and type. Empty before the first frame.
  void getBackgroundImage(cv::OutputArray background) const override {
    if (!stream_) return background.release();
    stream_->plate.render(stream_->format, tracker().model(), background);
  }

  /// Forgets the scene. The options and the ignore mask stay.
  void clear() override { stream_.reset(); }
  [[nodiscard]] bool empty() const override { return !stream_; }
  [[nodiscard]] cv::String getDefaultName() const override { return "BackgroundSubtractor.reprocs"; }

  /// Pixels where `mask` (CV_8UC1, of the frames' size) is not 0 are never foreground, and do not sway the model.
  /// An empty mask ignores nothing.
  void set_ignore_mask(cv::InputArray mask) {
    video::IgnoredArea area(mask.getMat());
    if (stream_) area.require_size(stream_->format.size());
    ignored_ = std::move(area);
  }

  void set_sensitivity(double sensitivity) { set(&VideoOptions::sensitivity, sensitivity); }
  void set_hold(Index frames) { set(&VideoOptions::hold, frames); }

  [[nodiscard]] const VideoOptions& options() const { return options_; }
  [[nodiscard]] FrameIndex frames() const { return frames_; }  ///< The number that the next frame will get.
  /// Set if the last frame confirmed that the camera has moved, gone blank, or shows another scene.
  [[nodiscard]] const std::optional<Change>& scene_change() const { return change_; }

  // These throw InvalidInput before the first frame.
  [[nodiscard]] const VideoTracker& tracker() const { return started().tracker; }
  [[nodiscard]] double white() const { return started().format.white; }  ///< The value taken for a white pixel.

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
  static constexpr FrameIndex landmark_period = 12;
  /// Frames for which the picture must rest away from the model, which leaves a strip of it unwatched.
  static constexpr FrameIndex displacement_patience = 50;

  /// All that is learned from the frames.
  struct Stream {
    video::FrameFormat format;
    VideoTracker tracker;
    video::Stabilizer stabilizer;
    video::Plate plate;
    int shift_x = 0;  // In half cells.
    int shift_y = 0;
    FrameIndex displaced_for = 0;

    [[nodiscard]] cv::Point shift() const { return {shift_x, shift_y}; }

    template <class Archive>
    void serialize(Archive& archive) {
      archive("format", format);
      archive("tracker", tracker);
      archive("stabilizer", stabilizer);
      archive("plate", plate);
      archive("shift_x", shift_x);
      archive("shift_y", shift_y);
      archive("displaced_for", displaced_for);
      archive.expect(tracker.ready() && tracker.model().grid == format.grid() && stabilizer.fits(format.grid()) &&
                         plate.fits(format) && displaced_for >= 0 && displaced_for <= displacement_patience,
                     "the frames' size");
    }
  };

  [[nodiscard]] const Stream& started() const {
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

  double white_of(const video::FrameFormat& format) {
    return options_.white.value_or(format.depth() == CV_8U ? 255 : format.white_for(resampler_.peak()));
  }

  void start(video::FrameFormat format, const cv::Mat& frame, FrameIndex next_frame) {
    format.white = white_of(format);
    planes_.resize(0);
    resampler_.sample({}, format.white, planes_);
    for (float& value : planes_) value = is_finite(value) ? value : 0;
    video::SceneModel model(format.grid(), options_.rank, planes_);
    stream_ = Stream{format, VideoTracker(std::move(model), {.window = 1, .first_frame = next_frame}), {}, {}};
    stream_->stabilizer.choose_landmarks(tracker().model());
    stream_->plate.start_from(frame);
  }

  const video::SceneStep& track(double learning_rate) {
    VideoTracker& tracker = stream_->tracker;
    tracker.freeze(learning_rate == 0);
    tracker.recovery().options = {static_cast<float>(options_.sensitivity), options_.drop_shadows};
    tracker.update().options = {static_cast<float>(options_.hold)};
    if (learning_rate > 0) tracker.update().options.rate = static_cast<float>(learning_rate);

    resampler_.sample({}, stream_->format.white, planes_);
    if (options_.stabilize) steady();
    ignored_.hide_in(stream_->format, planes_);
    known_.hide_in(stream_->format, stream_->shift(), planes_);
    return tracker.push(planes_);
  }

  void steady() {
    Stream& stream = *stream_;
    const video::SceneModel& model = stream.tracker.model();
    if (model.learned % landmark_period == 4) stream.stabilizer.choose_landmarks(model);
    cv::Point shift(2 * stream.stabilizer.find_shift(model.grid, planes_));
    const bool resting = std::max(std::abs(shift.x - stream.shift_x), std::abs(shift.y - stream.shift_y)) <= 1;
    const bool displaced = std::max(std::abs(shift.x), std::abs(shift.y)) > 2 && !stream.tracker.frozen();
    stream.displaced_for = !displaced ? 0 : resting ? stream.displaced_for + 1 : 1;
    if (stream.displaced_for >= displacement_patience) {
      stream.tracker.detector().declare(frames_ + 1 - std::exchange(stream.displaced_for, 0));
      shift = {};
    }
    stream.shift_x = shift.x;
    stream.shift_y = shift.y;
    if (shift != cv::Point()) resampler_.sample(shift, stream.format.white, planes_);
  }

  /// The tracker has started afresh by itself. That suffices unless the new scene has another range of values.
  void adopt_scene(const cv::Mat& frame) {
    if (white_of(stream_->format) != stream_->format.white) return start(stream_->format, frame, frames_ + 1);
    stream_->stabilizer.choose_landmarks(tracker().model());
    stream_->plate.start_from(frame);
  }

  VideoOptions options_;
  FrameIndex frames_ = 0;
  video::IgnoredArea ignored_;
  std::optional<Stream> stream_;
  std::optional<Change> change_;
  video::KnownForeground known_;
  video::Resampler resampler_;
  video::Plane planes_;
};

/// Use it in place of cv::createBackgroundSubtractorMOG2().
inline cv::Ptr<BackgroundSubtractor> create_background_subtractor(const VideoOptions& options = {}) {
  return cv::makePtr<BackgroundSubtractor>(options);
}

}  // namespace reprocs
