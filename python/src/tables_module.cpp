// The native half of everything but video. reprocs/_native.pyi describes it.
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "any_monitor.hpp"
#include "bindings.hpp"
#include "records.hpp"
#include "threads.hpp"

namespace reprocs::python {
namespace {

/// A call on fewer entries than this takes less time than handing the GIL over and back.
constexpr std::size_t least_entries_to_release = 2048;

using SharedMonitor = Shared<AnyMonitor>;

Settings settings_from(const nb::dict& options) {
  Settings settings;
  const auto read = [&options](const char* name, auto&... values) { (read_option(options, name, values), ...); };
  read("method", settings.method);
  read("float32", settings.float32);
  read("max_rank", settings.adaptive.max_rank, settings.paper.max_rank);
  read("sensitivity", settings.adaptive.sensitivity, settings.monitor.sensitivity);
  read("patience", settings.adaptive.patience, settings.monitor.patience);
  read("memory", settings.adaptive.memory);
  read("rank", settings.paper.rank);
  read("train", settings.paper.train);
  read("window", settings.paper.window);
  read("steps", settings.paper.steps);
  read("threshold", settings.paper.threshold);
  read("noise_bound", settings.paper.noise_bound);
  read("period", settings.monitor.period);
  read("hold_spikes", settings.monitor.hold_spikes);
  read("scores", settings.monitor.scores);
  read("fills", settings.monitor.fills);
  return settings;
}

void bind_batch(nb::module_& module) {
  nb::class_<Batch>(module, "Batch")
      .def_ro("first_row", &Batch::first_row)
      .def_ro("changes", &Batch::changes)
      .def_prop_ro("events", [](const Batch& batch) { return to_python(batch.events); })
      .def_prop_ro("scores", [](nb::pointer_and_handle<Batch> batch) { return view_of(batch.p->scores, batch.h); })
      .def_prop_ro("tables", [](nb::pointer_and_handle<Batch> batch) {
        return std::visit([&batch](auto& tables) { return view_of(tables, batch.h); }, batch.p->tables);
      });
  nb::class_<Facts>(module, "Facts")
      .def_ro("float32", &Facts::float32)
      .def_ro("ready", &Facts::ready)
      .def_ro("trained", &Facts::trained)
      .def_ro("frozen", &Facts::frozen)
      .def_ro("channels", &Facts::channels)
      .def_ro("rows", &Facts::rows);
}

void bind_pushing(nb::class_<SharedMonitor>& type) {
  type.def("push", [](SharedMonitor& self, const Array& rows, std::uint32_t wanted) {
    return self.with([&](AnyMonitor& monitor) { return monitor.push(rows, wanted); },
                     rows.ndim() > 1 || rows.size() >= least_entries_to_release);
  });
  type.def("push_offline", [](SharedMonitor& self, const Array& rows, std::uint32_t wanted) {
    return self.with([&](AnyMonitor& monitor) { return monitor.push_offline(rows, wanted); });
  });
  type.def("coefficients", [](SharedMonitor& self, const Array& rows) {
    return to_numpy(self.with([&](AnyMonitor& monitor) { return monitor.coefficients(rows); }));
  });
  type.def("finish", [](SharedMonitor& self) { return to_python(self.with(std::mem_fn(&AnyMonitor::finish))); });
  type.def("freeze", [](SharedMonitor& self, bool frozen) {
    self.with([frozen](AnyMonitor& monitor) { monitor.freeze(frozen); });
  });
  type.def("start_over", [](SharedMonitor& self) { self.with(std::mem_fn(&AnyMonitor::start_over)); });
}

void bind_state(nb::class_<SharedMonitor>& type) {
  type.def("facts", [](SharedMonitor& self) { return self.with(std::mem_fn(&AnyMonitor::facts), false); });
  type.def("summary", [](SharedMonitor& self) { return to_python(self.with(std::mem_fn(&AnyMonitor::summary))); });
  type.def("components", [](SharedMonitor& self) {
    PrincipalComponents axes = self.with(std::mem_fn(&AnyMonitor::components));
    return nb::make_tuple(to_numpy<double>(axes.mean), to_numpy(std::move(axes.directions)),
                          to_numpy<double>(axes.variances));
  });
  type.def("copy", [](SharedMonitor& self) {
    return std::make_unique<SharedMonitor>(self.with(std::mem_fn(&AnyMonitor::copy)));
  });
  type.def("save", [](SharedMonitor& self) {
    std::ostringstream stream;
    self.with([&stream](AnyMonitor& monitor) { monitor.save(stream); });
    return bytes_of(stream.view());
  });
  type.def_static("load", [](const nb::bytes& bytes) {
    std::istringstream stream = stream_of(bytes);
    std::vector<std::string> names;
    auto monitor = std::make_unique<SharedMonitor>(load_any_monitor(stream, names));
    // Names need not be UTF-8.
    return nb::make_tuple(std::move(monitor), list_of(names, bytes_of));
  });
}

template <class Scalar>
nb::tuple run_alt_proj(const Array& array, const AltProjOptions& options) {
  AltProjResult<Scalar> parts;
  {
    const nb::gil_scoped_release release;
    const Rows<Scalar> rows(array);
    parts = alt_proj(rows.block(0, rows.size()), options);
  }
  return nb::make_tuple(to_numpy(std::move(parts.low_rank)), to_numpy(std::move(parts.sparse)),
                        to_numpy(std::move(parts.basis)), parts.noise);
}

nb::tuple split_by_alt_proj(const Array& array, const nb::dict& given) {
  AltProjOptions options;
  read_option(given, "rank", options.rank);
  read_option(given, "max_iterations", options.max_iterations);
  read_option(given, "tolerance", options.tolerance);
  options.on_iteration = SignalCheck();
  return array.dtype() == nb::dtype<float>() ? run_alt_proj<float>(array, options)
                                             : run_alt_proj<double>(array, options);
}

}  // namespace
}  // namespace reprocs::python

REPROCS_DEFINE_MODULE(REPROCS_MODULE, module) {
  using namespace reprocs::python;
  translate_errors();
  module.attr("version") = REPROCS_VERSION;
  module.attr("table_names") = std::vector<std::string>(table_names.begin(), table_names.end());
  bind_batch(module);
  nb::class_<SharedMonitor> monitor(module, "Monitor");
  monitor.def("__init__", [](SharedMonitor* self, reprocs::Index channels, const nb::dict& options) {
    std::construct_at(self, make_monitor(settings_from(options), channels));
  });
  bind_pushing(monitor);
  bind_state(monitor);
  module.def("alt_proj", split_by_alt_proj);
}
