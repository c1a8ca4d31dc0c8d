#pragma once

#include <CLI/CLI.hpp>

namespace reprocs::cli {

void add_video_command(CLI::App& app);

}  // namespace reprocs::cli
