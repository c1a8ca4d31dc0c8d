#include "progress.hpp"

#include <cmath>
#include <iostream>
#include <utility>

#include <unistd.h>

#include "messages.hpp"

namespace reprocs::cli {

ProgressLine::ProgressLine(std::string unit) : unit_(std::move(unit)), on_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressLine::update(std::int64_t done, std::optional<double> fraction) {
  constexpr double redraw_seconds = 0.2;
  if (!on_terminal_ || seconds() < drawn_at_ + redraw_seconds) {
    return;
  }
  drawn_at_ = seconds();
  std::string line = concat(count_of(done, unit_), ", ", std::lround(static_cast<double>(done) / drawn_at_), "/s");
  if (fraction && *fraction > 0 && *fraction <= 1) {
    line += concat(", ", std::lround(100 * *fraction), "%, ", std::lround(drawn_at_ * (1 / *fraction - 1)), " s left");
  }
  // The cursor returns to the margin, so that results on the same terminal write over the line.
  std::cerr << concat("\r\x1b[K", line, '\r');
}

void ProgressLine::erase() {
  if (drawn_at_ > 0) {
    std::cerr << "\r\x1b[K";
  }
}

double ProgressLine::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

}  // namespace reprocs::cli
