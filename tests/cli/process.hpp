#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include <sys/resource.h>
#include <sys/types.h>

namespace reprocs::cli::testing {

struct Outcome {
  int status = 0;  ///< The exit status, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

/// The built command, with pipes for its standard input and output. It obeys file permissions, even as root.
class Process {
 public:
  /// The shell reads `arguments`, in `folder`. No file may grow past `file_limit` bytes, as if the disk were full.
  /// The shell first runs `prelude`.
  Process(const std::string& folder, const std::string& arguments, rlim_t file_limit = RLIM_INFINITY,
          const std::string& prelude = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns false once the command has stopped reading.
  bool send(std::string_view bytes);
  /// Fails the test if no line comes.
  std::string next_line();
  void close_input();
  void close_output();
  void signal(int number) const;
  /// Waits for the end, with standard input left as it is.
  Outcome wait();

 private:
  bool receive();

  pid_t id_ = 0;
  int input_ = -1;
  int output_ = -1;
  std::FILE* errors_ = std::tmpfile();
  std::string received_;
};

}  // namespace reprocs::cli::testing
