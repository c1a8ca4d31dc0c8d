#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/videoio.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/speed/timing.hpp"
#include "subtractors.hpp"

namespace reprocs::bench {
namespace {

void run_program(std::vector<std::string> words) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0) waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error(words[0] + " failed");
}

/// The loop that a user of OpenCV would write. Returns the number of frames.
int run_mog2_loop(const std::filesystem::path& video, const std::filesystem::path& folder) {
  cv::VideoCapture capture(video.string());
  const cv::Ptr<cv::BackgroundSubtractor> subtractor = cv::createBackgroundSubtractorMOG2();
  int frames = 0;
  for (cv::Mat frame, mask; capture.read(frame);) {
    subtractor->apply(frame, mask);
    cv::imwrite((folder / cv::format("mog2_%06d.png", ++frames)).string(), mask);
  }
  return frames;
}

}  // namespace

void time_video_command(const std::filesystem::path& video) {
  std::string folder = (std::filesystem::temp_directory_path() / "reprocs-bench-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot create " + folder);
  int frames = 0;
  const double loop = seconds_for([&] { frames = run_mog2_loop(video, folder); }, wall_seconds);
  const double command = seconds_for(
      [&] {
        run_program({REPROCS_COMMAND, "video", video.string(), "--threads", "1", "--mask", folder + "/%06d.png"});
      },
      wall_seconds);
  std::filesystem::remove_all(folder);
  std::printf(
      "From the file to PNG masks, in frames a second: the command %.0f, a loop around MOG2 %.0f (%.1f times)\n",
      frames / command, frames / loop, loop / command);
}

}  // namespace reprocs::bench
