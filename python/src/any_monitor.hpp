#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include <reprocs/monitor/options.hpp>
#include <reprocs/monitor/summary.hpp>
#include <reprocs/offline/principal_components.hpp>
#include <reprocs/reprocs.hpp>

#include "arrays.hpp"
#include "batch.hpp"

namespace reprocs::python {

/// Only the options of the named method are used.
struct Settings {
  std::string method;
  bool float32 = false;
  AdaptiveOptions adaptive;
  PaperOptions paper;
  MonitorOptions monitor;
};

struct Facts {
  bool float32 = false;
  bool ready = false;
  bool trained = false;
  bool frozen = false;
  Index channels = 0;
  Index rows = 0;
};

/// A Monitor over any of the library's trackers, with either scalar. Nothing here needs the GIL.
class AnyMonitor {
 public:
  virtual ~AnyMonitor() = default;

  [[nodiscard]] virtual std::unique_ptr<AnyMonitor> copy() const = 0;
  virtual void save(std::ostream& stream) const = 0;

  /// Each gives every row a result. An offline call ends the stream.
  virtual Batch push(const Array& rows, std::uint32_t wanted) = 0;
  virtual Batch push_offline(const Array& rows, std::uint32_t wanted) = 0;
  virtual std::vector<Event> finish() = 0;
  /// In the principal components.
  virtual Matrix<double> coefficients(const Array& rows) = 0;

  virtual void freeze(bool frozen) = 0;
  virtual void start_over() = 0;

  [[nodiscard]] virtual Facts facts() const = 0;
  [[nodiscard]] virtual Summary summary() const = 0;
  [[nodiscard]] virtual PrincipalComponents components() const = 0;
};

std::unique_ptr<AnyMonitor> make_monitor(const Settings& settings, Index channels);

/// Reads the state of a Monitor or of the command. The command's may give the channels' names.
std::unique_ptr<AnyMonitor> load_any_monitor(std::istream& stream, std::vector<std::string>& names);

}  // namespace reprocs::python
