#include <exception>
#include <filesystem>
#include <iostream>
#include <string>

#include <CLI/CLI.hpp>

#include "experiments.hpp"

namespace reprocs::experiments {
namespace {

struct Arguments {
  std::string output = "experiments";
  int seeds = 3;
  VideoSource video{.path = "", .frames = 400};
  int width = 128;
};

/// A subcommand that runs in the output folder.
template <class Experiment>
CLI::App* add_experiment(CLI::App& app, Arguments& arguments, const char* name, const char* description,
                         Experiment experiment) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_option("-o,--output", arguments.output, "The folder for the CSV and the plot")->capture_default_str();
  return command->callback([&arguments, experiment] {
    if (!arguments.video.path.empty()) arguments.video.path = std::filesystem::absolute(arguments.video.path).string();
    std::filesystem::create_directories(arguments.output);
    std::filesystem::current_path(arguments.output);
    experiment();
  });
}

void add_experiments(CLI::App& app, Arguments& arguments) {
  const auto averaged = [&](CLI::App* command) {
    command->add_option("--seeds", arguments.seeds, "How many runs to average")
        ->check(CLI::Range(1, 1000))
        ->capture_default_str();
    return command;
  };
  const auto simulated = [&](const char* name, const char* description, void (*experiment)(int)) {
    averaged(
        add_experiment(app, arguments, name, description, [&arguments, experiment] { experiment(arguments.seeds); }));
  };
  simulated("norst-tracking", "NORST's Figure 2: subspace error over time", norst_tracking);
  simulated("norst-offline", "NORST's Table 2: offline NORST against batch robust PCA", norst_offline);
  simulated("cpca-simulated", "ReProCS-cPCA's Figure 4a: error of the outliers over time", cpca_simulated);
  simulated("settling", "Frames that Adaptive and NORST need to reach 1e-6 after a change", settling);
  simulated("speed", "Time per frame, with each peer cut to the fewest iterations that keep its accuracy", speed);

#ifdef REPROCS_WITH_VIDEO
  const auto filmed = [&](CLI::App* command) {
    command->add_option("video", arguments.video.path, "A video file, or a pattern such as in%06d.jpg")->required();
    command->add_option("--frames", arguments.video.frames, "How many of its first frames to use")
        ->check(CLI::Range(200, 5000))
        ->capture_default_str();
    return command;
  };
  filmed(add_experiment(app, arguments, "norst-video", "NORST's Figure 1: the background of a real video",
                        [&] { norst_video(arguments.video, arguments.width); }))
      ->add_option("--width", arguments.width, "The width that frames are scaled to")
      ->check(CLI::Range(32, 1024))
      ->capture_default_str();
  averaged(filmed(add_experiment(app, arguments, "cpca-background",
                                 "ReProCS-cPCA's Figure 4b: a simulated block over a real, empty scene",
                                 [&] { cpca_background(arguments.video, arguments.seeds); })));
#endif
}

}  // namespace
}  // namespace reprocs::experiments

int main(int argc, char** argv) try {
  CLI::App app("Reruns the experiments of the NORST and ReProCS-cPCA papers, beside their peers");
  app.require_subcommand(1);
  reprocs::experiments::Arguments arguments;
  reprocs::experiments::add_experiments(app, arguments);
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "experiments: " << error.what() << '\n';
  return 1;
}
