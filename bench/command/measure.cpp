#include "measure.hpp"

#include <algorithm>
#include <ctime>
#include <limits>
#include <stdexcept>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace reprocs::bench {
namespace {

double in_seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

Cost cost_of(const std::string& command) {
  Cost least{std::numeric_limits<double>::max(), 0};
  for (int run = 0; run < 3 && (run == 0 || least.seconds < 2); ++run) {
    const pid_t child = fork();
    if (child == 0) {
      execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
      _exit(127);
    }
    int status = 0;
    rusage usage{};
    if (wait4(child, &status, 0, &usage) < 0 || status != 0) throw std::runtime_error("this failed: " + command);
    least = {std::min(least.seconds, in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime)),
             static_cast<double>(usage.ru_maxrss) / 1024};
  }
  return least;
}

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace reprocs::bench
