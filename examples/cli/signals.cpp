#include "signals.hpp"

#include <atomic>
#include <csignal>

namespace reprocs::cli {
namespace {

std::atomic<int>& received_signal() {
  static constinit std::atomic<int> number = 0;
  return number;
}

}  // namespace

void catch_signals() {
  struct sigaction request_stop {};
  request_stop.sa_handler = [](int number) { received_signal() = number; };
  request_stop.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM}) {
    sigaction(number, &request_stop, nullptr);
  }
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {  // Under nohup it stays ignored.
    sigaction(SIGHUP, &request_stop, nullptr);
  }
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    static_cast<void>(std::signal(number, SIG_IGN));
  }
}

int stop_signal() { return received_signal(); }

}  // namespace reprocs::cli
