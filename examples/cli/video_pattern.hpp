#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace reprocs::cli {

/// A path such as `masks/%06d.png`, whose file name holds one number. It is never handed to printf.
class NumberedPath {
 public:
  /// Nothing if the file name has no `%d`, `%6d` or `%06d`.
  static std::optional<NumberedPath> parse(const std::filesystem::path& pattern);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::filesystem::path at(std::int64_t number) const;
  /// Whether some number gives this file's name.
  [[nodiscard]] bool names(const std::filesystem::path& file) const;

 private:
  std::filesystem::path folder_;
  std::string before_;
  std::string after_;
  int digits_ = 0;
};

}  // namespace reprocs::cli
