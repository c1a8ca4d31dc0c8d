#include "video_run.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <future>
#include <list>
#include <memory>
#include <sstream>
#include <vector>

#include <nlohmann/json.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

#include <reprocs/video/background_subtractor.hpp>

#include "messages.hpp"
#include "progress.hpp"
#include "signals.hpp"
#include "video_images.hpp"
#include "video_objects.hpp"
#include "video_sink.hpp"
#include "video_source.hpp"

namespace reprocs::cli {
namespace {

void require_same_model(const VideoJob& job, const VideoOptions& saved) {
  const auto check = [&]<class Value>(const char* option, Value VideoOptions::*field) {
    if (job.options.*field == VideoOptions{}.*field || job.options.*field == saved.*field) return;
    throw UsageError(job.state, " was started with another ", option, "; leave that out, or name a new state file");
  };
  check("--rank", &VideoOptions::rank);
  check("--max-cells", &VideoOptions::max_cells);
  check("--white", &VideoOptions::white);
  check("choice of --no-stabilize", &VideoOptions::stabilize);
  check("choice of --keep-shadows", &VideoOptions::drop_shadows);
}

BackgroundSubtractor make_subtractor(const VideoJob& job) {
  BackgroundSubtractor subtractor(job.options);
  if (!job.state.empty() && std::filesystem::exists(job.state)) {
    std::ifstream stream(job.state, std::ios::binary);
    if (!stream) throw DataError("cannot read ", job.state, ": ", system_reason());
    try {
      subtractor = load<BackgroundSubtractor>(stream);
    } catch (const InvalidState& error) {
      throw DataError("cannot resume from ", job.state, ": ", error.what());
    }
    require_same_model(job, subtractor.options());
  }
  if (job.sensitivity) subtractor.set_sensitivity(*job.sensitivity);
  if (job.hold) subtractor.set_hold(*job.hold);
  subtractor.set_mark_shadows(job.mark_shadows);
  if (!job.ignore.empty()) {
    subtractor.set_ignore_mask(read_image(job.ignore, cv::IMREAD_GRAYSCALE | cv::IMREAD_ANYDEPTH) != 0);
  }
  return subtractor;
}

void require_inputs_safe(const VideoJob& job, const VideoSource& source) {
  const std::vector<NamedPath> outputs{{"--mask", job.mask},       {"--background", job.background},
                                       {"--preview", job.preview}, {"--foreground", job.foreground},
                                       {"--events", job.events},   {"--objects", job.objects},
                                       {"--state", job.state}};
  require_distinct(job.input, outputs);
  std::vector<std::filesystem::path> images = source.facts().images;
  if (!job.ignore.empty()) images.push_back(std::filesystem::absolute(job.ignore));
  for (const NamedPath& output : outputs) {
    if (output.path.empty()) continue;
    const std::optional<NumberedPath> pattern = NumberedPath::parse(output.path);
    for (const std::filesystem::path& image : images) {
      if (pattern ? !pattern->names(image) : !std::filesystem::exists(output.path)) continue;
      std::error_code ignored;
      const std::filesystem::path target =
          pattern ? pattern->folder() / image.filename() : std::filesystem::path(output.path);
      if (std::filesystem::equivalent(target, image, ignored)) {
        throw UsageError(output.option, ' ', output.path, " would overwrite the input ",
                         printable(image.filename().string()));
      }
    }
  }
}

cv::Mat side_by_side(const cv::Mat& frame, const cv::Mat& background, const cv::Mat& mask,
                     const video::FrameFormat& format) {
  cv::Mat shown;
  cv::merge(std::vector(static_cast<std::size_t>(frame.channels()), mask), shown);
  shown.convertTo(shown, frame.depth(), 1 / format.scale(), format.black);
  cv::Mat all;
  cv::hconcat(std::vector{frame, background, shown}, all);
  return all;
}

/// Moves frames from the source through the subtractor to the outputs.
class VideoRun {
 public:
  explicit VideoRun(const VideoJob& job) : job_(job), source_(VideoSource::open(job.input)) {
    require_inputs_safe(job, *source_);
    if (!job.state.empty()) lock_.emplace(job.state);
    subtractor_ = make_subtractor(job);
    mask_ = open({"--mask", job.mask}, VideoSink::Quality::lossless);
    background_ = open({"--background", job.background}, VideoSink::Quality::compact);
    foreground_ = open({"--foreground", job.foreground}, VideoSink::Quality::compact);
    preview_ = open({"--preview", job.preview}, VideoSink::Quality::compact);
    if (!job.events.empty()) events_.emplace(job.events);
    if (!job.objects.empty()) objects_.emplace(job.objects);
  }

  void process() {
    const VideoSource::Facts& input = source_->facts();
    const auto launch = job_.threads > 1 ? std::launch::async : std::launch::deferred;
    for (VideoSource::Frame frame = source_->next(); !frame.image.empty() && !stop_requested();) {
      if (job_.frames && frames_ + frame.lost + 1 >= *job_.frames) return take(frame);
      std::future<VideoSource::Frame> next = std::async(launch, [this] { return source_->next(); });
      take(frame);
      frame = next.get();
    }
    progress_.erase();
    if (stop_requested() && (!input.live || frames_ == 0)) {
      note(concat("stopped after ", count_of(frames_, "frame"), "; numbered images up to there stay written"));
      throw Interrupted();
    }
    if (frames_ == 0) throw DataError("cannot decode any frame of ", input.name);
    if (static_cast<double>(frames_) + 2 < input.frame_count.value_or(0)) {
      note(concat(input.name, " lists ", *input.frame_count, " frames, but only ", frames_ - lost_,
                  " could be decoded"));
    }
  }

  void finish() {
    for (VideoSink& sink : sinks_) sink.finish();
    std::optional<OutputFile> state;
    if (lock_) {
      std::ostringstream bytes;
      save(subtractor_, bytes);
      state.emplace(job_.state).write(bytes.str());
      state->flush();
    }
    for (VideoSink& sink : sinks_) sink.commit();
    if (events_) events_->commit();
    if (objects_) objects_->commit();
    if (state) state->commit(/*durably=*/true);  // Last, so that a failed run can be repeated.
    progress_.erase();
    const auto frames = static_cast<double>(frames_);
    note(concat(count_of(frames_, "frame"), " of ", found_.cols, 'x', found_.rows, " at ",
                std::lround(frames / progress_.seconds()), " frames/s: ", std::round(1000 * covered_ / frames) / 10,
                "% foreground, ", count_of(changes_, "scene change")));
    if (lost_ > 0) {
      note(concat("lost ", count_of(lost_, "frame"), " of ", source_->facts().name, ", damaged or missing, from frame ",
                  first_lost_, " on; the pictures repeat the frame before, so that the rest keep their numbers"));
    }
    if (sinks_.empty() && !events_ && !objects_ && !state) {
      note("nothing was written; try --mask mask.avi or --preview preview.mp4");
    }
  }

 private:
  VideoSink* open(const NamedPath& output, VideoSink::Quality quality) {
    if (output.path.empty()) return nullptr;
    const double stated = source_->facts().frame_rate.value_or(25);
    return &sinks_.emplace_back(output, quality, job_.frame_rate.value_or(std::min(stated, 1000.0)),
                                subtractor_.frames());
  }

  void take(const VideoSource::Frame& frame) {
    if (last_image_.empty()) last_image_ = frame.image;
    for (std::int64_t i = 0; i < frame.lost && frames_ != job_.frames; ++i) {
      if (lost_++ == 0) first_lost_ = frames_ + 1;
      subtract(last_image_, frame.file, /*learning_rate=*/0);
    }
    if (frames_ == job_.frames) return;
    last_image_ = frame.image;
    subtract(frame.image, frame.file, job_.learning_rate);
    if (const std::optional<Change>& change = subtractor_.scene_change()) report(*change);
    if (objects_) {
      objects_->write(objects_line(subtractor_.frames() - 1, found_));
      objects_->flush();
    }
  }

  void subtract(const cv::Mat& image, const std::string& file, double learning_rate) {
    try {
      // The class would start afresh, and a stray image or the wrong state would lose all that was learned.
      if (!subtractor_.empty() && learning_rate < 1) subtractor_.format().require_match(image);
      subtractor_.apply(image, marks_, learning_rate);
    } catch (const InvalidInput& error) {
      throw DataError(file.empty() ? source_->facts().name : file, ": ", error.what(), " (frame ", frames_ + 1, ')');
    }
    cv::compare(marks_, video::flagged, found_, cv::CMP_EQ);
    write_pictures(image);
    covered_ += cv::countNonZero(found_) / static_cast<double>(found_.total());
    ++frames_;
    std::optional<double> total = source_->facts().frame_count;
    if (job_.frames) total = std::min(total.value_or(HUGE_VAL), static_cast<double>(*job_.frames));
    progress_.update(frames_, total ? std::optional(static_cast<double>(frames_) / *total) : std::nullopt);
  }

  void write_pictures(const cv::Mat& frame) {
    const video::FrameFormat& format = subtractor_.format();
    cv::Mat background;
    if (background_ != nullptr || preview_ != nullptr) subtractor_.getBackgroundImage(background);
    if (mask_ != nullptr) mask_->write(marks_, format);
    if (background_ != nullptr) background_->write(background, format);
    if (preview_ != nullptr) preview_->write(side_by_side(frame, background, marks_, format), format);
    if (foreground_ != nullptr) {
      cv::Mat objects;
      frame.copyTo(objects, found_);
      foreground_->write(objects, format);
    }
  }

  void report(const Change& change) {
    ++changes_;
    if (!events_) return;
    const nlohmann::ordered_json line{
        {"row", subtractor_.frames() - 1}, {"type", "subspace_change"}, {"began", change.began}};
    events_->write(line.dump() + '\n');
    events_->flush();
  }

  const VideoJob& job_;
  std::unique_ptr<VideoSource> source_;
  std::optional<StateLock> lock_;
  BackgroundSubtractor subtractor_;
  std::list<VideoSink> sinks_;
  VideoSink* mask_ = nullptr;
  VideoSink* background_ = nullptr;
  VideoSink* foreground_ = nullptr;
  VideoSink* preview_ = nullptr;
  std::optional<OutputFile> events_;
  std::optional<OutputFile> objects_;
  ProgressLine progress_{"frame"};
  cv::Mat last_image_;
  cv::Mat marks_;  // With the shadows, if they are wanted.
  cv::Mat found_;
  std::int64_t frames_ = 0;
  std::int64_t lost_ = 0;
  std::int64_t first_lost_ = 0;
  std::int64_t changes_ = 0;
  double covered_ = 0;
};

}  // namespace

void run_video(const VideoJob& job) {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);  // Failures get messages of our own.
  cv::setNumThreads(std::max(1, job.threads - 1));
  VideoRun run(job);
  run.process();
  run.finish();
}

}  // namespace reprocs::cli
