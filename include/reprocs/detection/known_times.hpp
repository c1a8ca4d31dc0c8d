#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <reprocs/core/policies.hpp>

namespace reprocs {

/// Basic-NORST's detector: the changes are given, and a window starts at each.
template <class ScalarType>
class KnownTimes {
 public:
  using Scalar = ScalarType;

  KnownTimes() = default;

  /// `changes` holds the first frame of each new subspace.
  explicit KnownTimes(std::vector<FrameIndex> changes) : changes_(std::move(changes)) {
    std::sort(changes_.begin(), changes_.end());
  }

  [[nodiscard]] bool changes_at(FrameIndex frame) const {
    return std::binary_search(changes_.begin(), changes_.end(), frame);
  }

  std::optional<Change> inspect(const Model<Scalar>& /*model*/, const Window<Scalar>& /*window*/) {
    return std::nullopt;
  }

  static std::string kind() { return "known-times"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("changes", changes_);
  }

 private:
  std::vector<FrameIndex> changes_;
};

}  // namespace reprocs
