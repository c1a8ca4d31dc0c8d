#pragma once

#include <CLI/CLI.hpp>

namespace reprocs::cli {

/// Parses the arguments, runs the chosen subcommand, and reports any error. Returns the exit status.
int run_app(CLI::App& app, int argc, char** argv);

void add_track_command(CLI::App& app);
void add_demo_command(CLI::App& app);

}  // namespace reprocs::cli
