#include "video_pattern.hpp"

#include <charconv>
#include <iomanip>

#include "messages.hpp"

namespace reprocs::cli {

std::optional<NumberedPath> NumberedPath::parse(const std::filesystem::path& pattern) {
  const std::string name = pattern.filename().string();
  for (std::size_t percent = name.find('%'); percent != std::string::npos; percent = name.find('%', percent + 1)) {
    const std::size_t letter = name.find_first_not_of("0123456789", percent + 1);
    if (letter == std::string::npos || name[letter] != 'd' || letter - percent > 3) continue;
    NumberedPath path;
    path.folder_ = pattern.has_parent_path() ? pattern.parent_path() : ".";
    path.before_ = name.substr(0, percent);
    path.after_ = name.substr(letter + 1);
    std::from_chars(&name[percent + 1], &name[letter], path.digits_);
    return path;
  }
  return std::nullopt;
}

std::filesystem::path NumberedPath::at(std::int64_t number) const {
  return folder_ / concat(before_, std::setfill('0'), std::setw(digits_), number, after_);
}

bool NumberedPath::names(const std::filesystem::path& file) const {
  const std::string name = file.filename().string();
  if (name.size() <= before_.size() + after_.size()) return false;
  std::int64_t number = 0;
  std::from_chars(name.data() + before_.size(), name.data() + name.size() - after_.size(), number);
  return number >= 0 && at(number).filename() == name;
}

}  // namespace reprocs::cli
