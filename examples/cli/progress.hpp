#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace reprocs::cli {

/// One line on standard error, redrawn a few times a second and erased at the end. Silent unless on a terminal.
class ProgressLine {
 public:
  /// `unit` is singular, such as "row" or "frame".
  explicit ProgressLine(std::string unit);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  /// `fraction` is the share of the whole that is done, where that is known.
  void update(std::int64_t done, std::optional<double> fraction = std::nullopt);
  void erase();

  /// The time since construction.
  [[nodiscard]] double seconds() const;

 private:
  std::string unit_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  double drawn_at_ = 0;
  bool on_terminal_;
};

}  // namespace reprocs::cli
