#include "process.hpp"

#include <array>
#include <csignal>
#include <utility>

#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace reprocs::cli::testing {
namespace {

// Only a hang reaches it.
constexpr int give_up_milliseconds = 120'000;

}  // namespace

Process::Process(const std::string& folder, const std::string& arguments, rlim_t file_limit,
                 const std::string& prelude) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  std::array<int, 2> in{};
  std::array<int, 2> out{};
  EXPECT_TRUE(pipe2(in.data(), O_CLOEXEC) == 0 && pipe2(out.data(), O_CLOEXEC) == 0);
  const std::string script = prelude + "\ncd '" + folder + "' && exec '" REPROCS_COMMAND "' " + arguments;
  id_ = fork();
  if (id_ == 0) {
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(fileno(errors_), STDERR_FILENO);
    for (const int number : {SIGPIPE, SIGINT, SIGTERM, SIGHUP}) static_cast<void>(std::signal(number, SIG_DFL));
    const rlimit limit{file_limit, file_limit};
    setrlimit(RLIMIT_FSIZE, &limit);
    prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  close(in[0]);
  close(out[1]);
  input_ = in[1];
  output_ = out[0];
  fcntl(input_, F_SETFL, O_NONBLOCK);
}

Process::~Process() {
  if (id_ > 0) {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  close_input();
  close_output();
  static_cast<void>(std::fclose(errors_));
}

bool Process::send(std::string_view bytes) {
  while (!bytes.empty()) {
    // Its output is taken meanwhile, or both sides could wait on a full pipe.
    std::array<pollfd, 2> ends{pollfd{input_, POLLOUT, 0}, pollfd{output_, POLLIN, 0}};
    if (poll(ends.data(), ends.size(), give_up_milliseconds) <= 0) return false;
    if (ends[1].revents != 0) receive();
    if (ends[0].revents == 0) continue;
    const ssize_t count = write(input_, bytes.data(), bytes.size());
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::string Process::next_line() {
  while (received_.find('\n') == std::string::npos) {
    if (receive()) continue;
    ADD_FAILURE() << "the command gave no line";
    return "";
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

void Process::close_input() { close(std::exchange(input_, -1)); }

void Process::close_output() { close(std::exchange(output_, -1)); }

void Process::signal(int number) const { kill(id_, number); }

Outcome Process::wait() {
  while (receive()) {
  }
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), std::move(received_), ""};
  std::rewind(errors_);
  for (int byte = std::fgetc(errors_); byte != EOF; byte = std::fgetc(errors_)) outcome.err += static_cast<char>(byte);
  return outcome;
}

bool Process::receive() {
  if (output_ < 0) return false;
  pollfd end{output_, POLLIN, 0};
  if (poll(&end, 1, give_up_milliseconds) <= 0) signal(SIGKILL);
  std::array<char, 4096> bytes{};
  const ssize_t count = read(output_, bytes.data(), bytes.size());
  if (count > 0) received_.append(bytes.data(), static_cast<std::size_t>(count));
  return count > 0;
}

}  // namespace reprocs::cli::testing
