#include "video_command.hpp"

#include <memory>

#include "video_run.hpp"

namespace reprocs::cli {
namespace {

void add_video_outputs(CLI::App& app, VideoJob& job) {
  app.option_defaults()->group("Outputs (.avi, .mkv, .mov or .mp4, or images such as out/%06d.png, numbered from 1)");
  app.add_option("--mask", job.mask, "255 on objects, and 0 elsewhere")->option_text("FILE");
  app.add_option("--background", job.background, "The scene without its objects")->option_text("FILE");
  app.add_option("--foreground", job.foreground, "The objects, on black")->option_text("FILE");
  app.add_option("--preview", job.preview, "Input, background and mask, side by side")->option_text("FILE");
  app.add_option("--events", job.events, "Scene changes, as JSON Lines; - is standard output")->option_text("FILE");
  app.add_option("--objects", job.objects, "Each frame's objects, with box, area and centre, as JSON Lines")
      ->option_text("FILE");
  app.add_option("--state", job.state, "Resume from this file if it exists, and save to it")->option_text("FILE");
  app.add_option("--fps", job.frame_rate, "The frame rate of videos written [the input's, or 25]")
      ->check(CLI::Range(0.01, 1000.0))
      ->option_text("X");
}

void add_video_controls(CLI::App& app, VideoJob& job) {
  app.option_defaults()->group("Controls");
  app.add_option("--sensitivity", job.sensitivity, "Higher finds fainter objects, and more false ones [1]")
      ->option_text("X");
  app.add_option("--hold", job.hold, "How long a still object stays foreground [1800]")->option_text("FRAMES");
  app.add_flag("--mark-shadows", job.mark_shadows, "Give shadows the value 127 in the mask, as MOG2 does");
  app.add_option("--ignore", job.ignore, "An image of the frames' size, not black where nothing is to be found")
      ->option_text("FILE");
  app.add_option("--learning-rate", job.learning_rate, "As in OpenCV: negative is automatic, 0 learns nothing [-1]")
      ->check(CLI::Range(-1.0, 1.0))
      ->option_text("X");
  app.add_option("--frames", job.frames, "Stop after this many frames")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 62U))
      ->option_text("N");
  app.add_option("--threads", job.threads, "A second thread decodes ahead, and any more go to OpenCV [2]")
      ->check(CLI::Range(1, 256))
      ->option_text("N");

  app.option_defaults()->group("A new model (a saved one keeps its own)");
  VideoOptions& options = job.options;
  app.add_option("--rank", options.rank, "Learned directions of the background [4]")->option_text("R");
  app.add_option("--max-cells", options.max_cells, "Frames are halved down to this many pixels [60000]")
      ->option_text("N");
  app.add_option("--white", options.white, "The value of a white pixel [from the first frame]")->option_text("X");
  app.add_flag_callback(
      "--no-stabilize", [&options] { options.stabilize = false; }, "Do not follow a shaking camera");
  app.add_flag_callback(
      "--keep-shadows", [&options] { options.drop_shadows = false; }, "Count cast shadows as objects");
}

}  // namespace

void add_video_command(CLI::App& app) {
  const auto job = std::make_shared<VideoJob>();
  CLI::App& video = *app.add_subcommand("video", "Separate what moves in a video from its background");
  video
      .add_option("INPUT", job->input,
                  "A video, a TIFF stack, a folder of images, a pattern such as in/%04d.jpg, a camera number, "
                  "an address such as rtsp://host/path, or - for standard input")
      ->required();
  add_video_outputs(video, *job);
  add_video_controls(video, *job);
  video.callback([job] { run_video(*job); });
}

}  // namespace reprocs::cli
