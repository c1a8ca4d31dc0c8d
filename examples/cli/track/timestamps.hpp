#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace reprocs::cli {

/// The timestamps of the latest rows, and of the few earlier ones that a summary will name.
class Timestamps {
 public:
  void add(std::int64_t row, std::string stamp) { stamps_.emplace_hint(stamps_.end(), row, std::move(stamp)); }

  /// Empty if it is not known.
  [[nodiscard]] std::string at(std::int64_t row) const {
    const auto found = stamps_.find(row);
    return found == stamps_.end() ? "" : found->second;
  }

  [[nodiscard]] bool crowded() const { return stamps_.size() >= 4 * recent_rows; }

  void forget_all_but(const std::set<std::int64_t>& rows) {
    const std::int64_t first_recent = stamps_.rbegin()->first - std::int64_t{recent_rows};
    std::erase_if(stamps_,
                  [&](const auto& entry) { return entry.first < first_recent && !rows.contains(entry.first); });
  }

 private:
  static constexpr std::size_t recent_rows = 2048;

  std::map<std::int64_t, std::string> stamps_;
};

}  // namespace reprocs::cli
