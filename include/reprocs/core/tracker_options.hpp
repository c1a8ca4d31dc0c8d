#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs {

/// The most frames that a window, a history or a training set may hold.
inline constexpr Index max_held_frames = 1'000'000;

inline constexpr int max_threads = 1024;

enum class Phase : std::uint8_t { warming_up, detecting, updating, refining };

struct TrackerOptions {
  std::optional<Index> window{};  ///< α: frames between boundaries. By default 1.5 r ln n, and at least 100.
  Index history = 0;              ///< Raw frames kept for the policies.
  bool start_updating = false;    ///< Refine the first model at once, as NORST does.
  FrameIndex first_frame = 0;     ///< The number given to the first frame.

  int threads = 1;  ///< For very many channels, in a program built with OpenMP. Results do not depend on it.

  void validate() const {
    detail::require_between("window", window, 1, max_held_frames);
    detail::require_between("history", history, 0, max_held_frames);
    detail::require_between("first_frame", first_frame, 0, FrameIndex{1} << 62U);
  }

  [[nodiscard]] Index window_for(Index channels, Index rank) const {
    const double theory = 1.5 * detail::real(rank) * std::log(detail::real(channels));
    return window.value_or(std::max<Index>(100, std::lround(theory)));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("window", window);
    archive("history", history);
    archive("start_updating", start_updating);
    archive("first_frame", first_frame);
    validate();
  }
};

}  // namespace reprocs
