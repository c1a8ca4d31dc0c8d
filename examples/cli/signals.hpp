#pragma once

#include <stdexcept>

namespace reprocs::cli {

/// Turns SIGINT, SIGTERM and SIGHUP into a request to stop; another, a second or more later, ends the process.
/// One that is ignored, as under nohup or in the background of a script, stays ignored.
/// A closed pipe or a file size limit then fails the write instead of killing the process. `main` calls it.
void catch_signals();

/// The signal that asked the run to stop, or 0.
int stop_signal();

inline bool stop_requested() { return stop_signal() != 0; }

/// Ends the process as that signal would have, so that a calling script stops too.
void end_by_stop_signal();

/// Abandons a run on a request to stop. Unfinished outputs are removed, and `main` ends by that signal.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted; no file was replaced") {}
};

}  // namespace reprocs::cli
