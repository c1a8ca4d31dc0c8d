#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include <reprocs/tracker.hpp>
#include <reprocs/video/holes.hpp>
#include <reprocs/video/ignored_area.hpp>
#include <reprocs/video/known_foreground.hpp>
#include <reprocs/video/levels.hpp>
#include <reprocs/video/outline.hpp>
#include <reprocs/video/scene_detector.hpp>
#include <reprocs/video/scene_recovery.hpp>
#include <reprocs/video/scene_update.hpp>
#include <reprocs/video/stabilizer.hpp>

namespace reprocs {

using VideoTracker = Tracker<video::SceneRecovery, video::SceneDetector, video::SceneUpdate>;

namespace video {

/// What the caller asks of one frame.
struct Request {
  const VideoOptions& options;
  double learning_rate;
  IgnoredArea& ignored;
  KnownForeground& known;
};

/// The model of frames of one size and type, and the pipeline that each frame goes through.
class Stream {
 public:
  Stream() = default;

  /// Takes `frame` for the background. The next frame pushed gets the number `next_frame`.
  Stream(const cv::Mat& frame, const VideoOptions& options, FrameIndex next_frame) : format_(frame, options.max_cells) {
    if (options.white) {
      format_.white = *options.white;
    } else if (format_.depth() != CV_8U) {
      choose_levels_for(frame);
    }
    plate_.start_from(format_, holes_.guess(format_, frame));
    SceneModel model(format_.grid(), options.rank, plate_.cells());
    model.clips = format_.stretch == 1;
    tracker_ = VideoTracker(std::move(model), {.window = 1, .first_frame = next_frame});
    stabilizer_.choose_landmarks(tracker_.model());
  }

  /// Writes the frame's mask. Returns the change of scene that it confirms, if any.
  std::optional<Change> push(const cv::Mat& input, const Request& request, cv::OutputArray mask) {
    configure(request);
    SceneRecovery& recovery = tracker_.recovery();
    const bool learning = !tracker_.frozen();
    const cv::Mat frame = holes_.patch(format_, input, plate_.image(format_), learning, recovery.hints.revealed);
    shrink(frame, request);
    const Picture picture{format_, frame, shift_ * (format_.cell_size / 2), cells_};
    scan_.scan(picture, plate_, tracker_.model(), recovery.options.sensitivity, recovery.hints.fine_verdicts);

    const SceneStep& step = tracker_.push(cells_);
    const std::optional<Change> change = step.change_detected ? std::optional(Change{step.change_began}) : std::nullopt;
    if (change && !step.blank) {
      *this = Stream(input, request.options, tracker_.frames());
      mask.create(format_.size(), CV_8U);
      mask.setTo(0);
      return change;
    }
    if (learning && step.status != Status::undetermined) {
      plate_.renew(picture, tracker_.model(), tracker_.update().absorbed());
      scan_.learn(tracker_.model());
    }
    outline_.draw({picture, plate_, scan_, step}, request.options.mark_shadows, mask);
    return change;
  }

  void render(cv::OutputArray background) const { plate_.render(format_, tracker_.model().background, background); }

  [[nodiscard]] const FrameFormat& format() const { return format_; }
  [[nodiscard]] const VideoTracker& tracker() const { return tracker_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("format", format_);
    archive("tracker", tracker_);
    archive("stabilizer", stabilizer_);
    archive("plate", plate_);
    archive("scan", scan_);
    archive("holes", holes_);
    archive("shift_x", shift_.x);
    archive("shift_y", shift_.y);
    archive("displaced_for", displaced_for_);
    const Grid grid = format_.grid();
    archive.expect(tracker_.ready() && tracker_.model().grid == grid && stabilizer_.fits(grid) && scan_.fits(grid) &&
                       holes_.fits(format_) && plate_.restore(format_),
                   "the frames' size");
    archive.expect(
        cv::norm(shift_) < FrameFormat::largest_side && displaced_for_ >= 0 && displaced_for_ <= displacement_patience,
        "the camera's shift");
  }

 private:
  static constexpr FrameIndex landmark_period = 12;
  static constexpr FrameIndex landmark_turn = 4;  // Modulo the period: early, and when the basis is not updated.
  /// A steady shift leaves a strip of the view unmodelled, so after this many frames it is a scene change.
  static constexpr FrameIndex displacement_patience = 50;

  void choose_levels_for(const cv::Mat& frame) {
    // Twice: finding the holes needs a white level, and the final levels must come from a frame without holes.
    for (const bool patched : {false, true}) {
      resampler_.load(format_, patched ? holes_.guess(format_, frame) : frame);
      choose_levels(format_, resampler_.values());
    }
  }

  void configure(const Request& request) {
    tracker_.freeze(request.learning_rate == 0);
    tracker_.recovery().options = {static_cast<float>(request.options.sensitivity), request.options.drop_shadows};
    tracker_.update().options = {static_cast<float>(request.options.hold)};
    if (request.learning_rate > 0) tracker_.update().options.rate = static_cast<float>(request.learning_rate);
  }

  /// Fills the cells, shifted back if the camera shook.
  void shrink(const cv::Mat& frame, const Request& request) {
    resampler_.load(format_, frame);
    resampler_.sample({}, cells_);
    shift_ = request.options.stabilize ? follow_camera() : cv::Point();
    if (shift_ != cv::Point()) resampler_.sample(shift_, cells_);
    resampler_.unload();
    request.ignored.hide_in(format_, shift_, cells_);
    request.known.hide_in(format_, shift_, cells_);
  }

  cv::Point follow_camera() {
    const SceneModel& model = tracker_.model();
    if (model.learned % landmark_period == landmark_turn) stabilizer_.choose_landmarks(model);
    const cv::Point shift(2 * stabilizer_.find_shift(model.grid, cells_));
    const auto length = [](cv::Point point) { return std::max(std::abs(point.x), std::abs(point.y)); };
    if (length(shift) > std::min(model.grid.width, model.grid.height)) return {};  // Half the view would be gone.
    const bool displaced = length(shift) > 2 && !tracker_.frozen();
    const bool resting = length(shift - shift_) <= 1;
    displaced_for_ = !displaced ? 0 : resting ? displaced_for_ + 1 : 1;
    if (displaced_for_ < displacement_patience) return shift;
    tracker_.detector().declare(tracker_.frames() + 1 - std::exchange(displaced_for_, 0));
    return {};
  }

  FrameFormat format_;
  VideoTracker tracker_;
  Stabilizer stabilizer_;
  Plate plate_;
  FineScan scan_;
  Holes holes_;
  cv::Point shift_;  // In half cells.
  FrameIndex displaced_for_ = 0;

  Resampler resampler_;
  Plane cells_;
  Outline outline_;
};

}  // namespace video
}  // namespace reprocs
