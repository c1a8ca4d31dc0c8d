#include "app.hpp"
#include "video_command.hpp"

// `reprocs video` runs this program with its own arguments.
int main(int argc, char** argv) {
  CLI::App app("", "reprocs");
  app.require_subcommand(1);
  reprocs::cli::add_video_command(app);
  return reprocs::cli::run_app(app, argc, argv);
}
