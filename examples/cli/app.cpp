#include "app.hpp"

#include <algorithm>
#include <new>
#include <string>

#include <fcntl.h>
#include <unistd.h>

#include "messages.hpp"
#include "signals.hpp"

namespace reprocs::cli {
namespace {

constexpr int bad_data_status = 1;
constexpr int bad_usage_status = 2;

int fail_with(int status, std::string_view message) {
  note(message);
  return status;
}

/// If a standard stream is closed, the next file to be opened would take its number, and get its messages.
/// The stand-in is open the wrong way, so that using it still fails.
void hold_closed_streams() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

int run_app(CLI::App& app, int argc, char** argv) {
  hold_closed_streams();
  catch_signals();
  try {
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage_status;
  } catch (const UsageError& error) {
    return fail_with(bad_usage_status, error.what());
  } catch (const InvalidOption& error) {
    std::string message = error.what();
    std::replace(message.begin(), message.end(), '_', '-');  // The library's max_rank is the command's max-rank.
    return fail_with(bad_usage_status, message);
  } catch (const std::bad_alloc&) {
    return fail_with(bad_data_status, "out of memory");
  } catch (const Interrupted& error) {
    note(error.what());
    end_by_stop_signal();
    return bad_data_status;
  } catch (const std::exception& error) {
    return fail_with(bad_data_status, error.what());
  }
}

}  // namespace reprocs::cli
