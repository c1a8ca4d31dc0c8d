#include "signals.hpp"

#include <atomic>
#include <chrono>
#include <csignal>

namespace reprocs::cli {
namespace {

constinit std::atomic<int> received_signal = 0;
constinit std::atomic<std::chrono::steady_clock::time_point> signal_received_at{};

void on_stop_signal(int number) {
  // `timeout` and service managers send two at once, which is still one request.
  const auto now = std::chrono::steady_clock::now();
  if (received_signal.exchange(number) == 0) {
    signal_received_at = now;
  } else if (now - signal_received_at.load() >= std::chrono::seconds(1)) {
    end_by_stop_signal();
  }
}

}  // namespace

void catch_signals() {
  struct sigaction request_stop {};
  request_stop.sa_handler = on_stop_signal;
  sigfillset(&request_stop.sa_mask);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(number, &request_stop, nullptr);
  }
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
}

int stop_signal() { return received_signal; }

void end_by_stop_signal() {
  static_cast<void>(std::signal(stop_signal(), SIG_DFL));
  static_cast<void>(std::raise(stop_signal()));
}

}  // namespace reprocs::cli
