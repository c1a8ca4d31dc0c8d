#pragma once

#include <string>

namespace reprocs::bench {

struct Cost {
  double seconds = 0;  ///< Of the processor, the system's included.
  double megabytes = 0;
};

/// The least cost in a few runs of a shell command. Throws if it fails.
Cost cost_of(const std::string& command);

/// This process's processor time.
double processor_seconds();

}  // namespace reprocs::bench
