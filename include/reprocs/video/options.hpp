#pragma once

#include <optional>

#include <reprocs/core/errors.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs {

struct VideoOptions {
  static constexpr Index max_rank = 16;

  double sensitivity = 1;         ///< 2 finds objects of half the contrast, and more false ones.
  Index hold = 1800;              ///< Frames for which a still object stays foreground.
  Index rank = 4;                 ///< Learned directions of the background.
  Index max_cells = 60'000;       ///< Frames are halved, at least once, to this many pixels or a side under 32.
  bool stabilize = true;          ///< Follow a shaking camera.
  bool drop_shadows = true;       ///< Leave out cast shadows.
  std::optional<double> white{};  ///< The value of a white pixel. By default it is judged from the first frame.
  bool mark_shadows = false;      ///< Give the shadows that are left out the value 127 in the mask, as MOG2 does.

  void validate() const {
    detail::require_between("sensitivity", sensitivity, 0.1, 10);
    detail::require_between("hold", hold, 1, 10'000'000);
    detail::require_between("rank", rank, 0, max_rank);
    detail::require_between("max_cells", max_cells, 1024, 4'000'000);
    detail::require_between("white", white, 1e-30, 1e30);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("sensitivity", sensitivity);
    archive("hold", hold);
    archive("rank", rank);
    archive("max_cells", max_cells);
    archive("stabilize", stabilize);
    archive("drop_shadows", drop_shadows);
    archive("white", white);
    archive("mark_shadows", mark_shadows);
    validate();
  }
};

}  // namespace reprocs
