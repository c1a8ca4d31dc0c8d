#include <filesystem>

#include <unistd.h>

#include "app.hpp"
#include "heap.hpp"
#include "messages.hpp"

namespace {

/// Loading OpenCV's codecs takes a tenth of a second, so video has a program of its own, beside this one.
[[noreturn]] void hand_over_to_video([[maybe_unused]] char** argv) {
#ifdef REPROCS_WITH_VIDEO
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("reprocs-video");
  execv(program.c_str(), argv);
  throw reprocs::cli::DataError("cannot run ", program.string(), ": ", reprocs::cli::system_reason());
#else
  throw reprocs::cli::UsageError("video is not available, because OpenCV was missing when this command was built");
#endif
}

}  // namespace

int main(int argc, char** argv) {
  reprocs::cli::prepare_heap();
  CLI::App app("Robust subspace tracking: splits a stream into its low-rank part and its outliers.", "reprocs");
  app.set_version_flag("--version", "reprocs " REPROCS_VERSION);
  app.require_subcommand(0, 1);
  app.callback([&app] {  // It runs after the check for unknown words, whose message says more.
    if (app.get_subcommands().empty())
      throw reprocs::cli::UsageError("give a subcommand: track, video or demo; or --help");
  });
  reprocs::cli::add_track_command(app);
  CLI::App* video = app.add_subcommand("video", "Separate what moves in a video from its background");
  video->set_help_flag();
  video->prefix_command()->callback([argv] { hand_over_to_video(argv); });
  reprocs::cli::add_demo_command(app);
  return reprocs::cli::run_app(app, argc, argv);
}
