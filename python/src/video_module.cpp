// The native half of reprocs.BackgroundSubtractor. Only NumPy arrays cross over, so cv2 may hold another OpenCV.
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/unique_ptr.h>

#include <reprocs/video/background_subtractor.hpp>

#include "bindings.hpp"
#include "threads.hpp"

namespace reprocs::python {
namespace {

using Image = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

int depth_of(const Image& image) {
  if (image.dtype() == nb::dtype<std::uint8_t>()) return CV_8U;
  if (image.dtype() == nb::dtype<std::uint16_t>()) return CV_16U;
  if (image.dtype() == nb::dtype<float>()) return CV_32F;
  throw InvalidInput("an image must be of uint8, uint16 or float32");
}

/// Shares the array's memory.
cv::Mat as_mat(const std::optional<Image>& image) {
  if (!image) return {};
  const std::size_t planes = image->ndim() == 3 ? image->shape(2) : 1;
  constexpr std::size_t most_planes = 4;
  if (image->ndim() < 2 || image->ndim() > 3 || planes == 0 || planes > most_planes ||
      !std::in_range<int>(image->size())) {
    throw InvalidInput("an image must be height by width, or that by 1 to 4 colours");
  }
  void* const pixels = const_cast<void*>(image->data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): only read.
  return {static_cast<int>(image->shape(0)), static_cast<int>(image->shape(1)),
          CV_MAKETYPE(depth_of(*image), static_cast<int>(planes)), pixels};
}

/// Shares the image's memory. None if it is empty.
nb::object as_array(const cv::Mat& image) {
  if (image.empty()) return nb::none();
  auto kept = std::make_unique<cv::Mat>(image.isContinuous() ? image : image.clone());
  const nb::capsule owner(kept.get(),
                          [](void* mat) noexcept { std::default_delete<cv::Mat>()(static_cast<cv::Mat*>(mat)); });
  const std::array shape{static_cast<std::size_t>(image.rows), static_cast<std::size_t>(image.cols),
                         static_cast<std::size_t>(image.channels())};
  const auto type = image.depth() == CV_8U    ? nb::dtype<std::uint8_t>()
                    : image.depth() == CV_16U ? nb::dtype<std::uint16_t>()
                                              : nb::dtype<float>();
  return nb::cast(
      nb::ndarray<nb::numpy>(kept.release()->data, image.channels() > 1 ? 3 : 2, shape.data(), owner, nullptr, type));
}

VideoOptions options_from(const nb::dict& given) {
  VideoOptions options;
  read_option(given, "sensitivity", options.sensitivity);
  read_option(given, "hold", options.hold);
  read_option(given, "rank", options.rank);
  read_option(given, "max_cells", options.max_cells);
  read_option(given, "stabilize", options.stabilize);
  read_option(given, "drop_shadows", options.drop_shadows);
  read_option(given, "mark_shadows", options.mark_shadows);
  read_option(given, "white", options.white);
  return options;
}

using SharedSubtractor = Shared<BackgroundSubtractor>;

void bind_subtractor(nb::module_& module) {
  nb::class_<SharedSubtractor> type(module, "Subtractor");
  type.def("__init__", [](SharedSubtractor* self, const nb::dict& options) {
    std::construct_at(self, std::make_unique<BackgroundSubtractor>(options_from(options)));
  });
  const auto apply = [](SharedSubtractor& self, const Image& frame, const std::optional<Image>& known, double rate) {
    cv::Mat mask;
    self.with([&](BackgroundSubtractor& subtractor) { subtractor.apply(as_mat(frame), as_mat(known), mask, rate); });
    return as_array(mask);
  };
  type.def("apply", apply, nb::arg(), nb::arg().none(), nb::arg());
  type.def("background", [](SharedSubtractor& self) {
    cv::Mat background;
    self.with([&](BackgroundSubtractor& subtractor) { subtractor.getBackgroundImage(background); });
    return as_array(background);
  });
  const auto ignore = [](SharedSubtractor& self, const std::optional<Image>& mask) {
    self.with([&](BackgroundSubtractor& subtractor) { subtractor.set_ignore_mask(as_mat(mask)); });
  };
  type.def("set_ignore_mask", ignore, nb::arg().none());
  type.def("clear", [](SharedSubtractor& self) { self.with([](BackgroundSubtractor& each) { each.clear(); }); });
  type.def("save", [](SharedSubtractor& self) {
    std::ostringstream stream;
    self.with([&stream](BackgroundSubtractor& subtractor) { save(subtractor, stream); });
    return bytes_of(stream.view());
  });
  type.def_static("load", [](const nb::bytes& bytes) {
    std::istringstream stream = stream_of(bytes);
    return std::make_unique<SharedSubtractor>(
        std::make_unique<BackgroundSubtractor>(load<BackgroundSubtractor>(stream)));
  });
}

}  // namespace
}  // namespace reprocs::python

REPROCS_DEFINE_MODULE(REPROCS_MODULE, module) {
  reprocs::python::translate_errors();
  reprocs::python::bind_subtractor(module);
}
