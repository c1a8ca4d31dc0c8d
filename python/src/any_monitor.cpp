#include "any_monitor.hpp"

#include <functional>
#include <istream>
#include <tuple>
#include <type_traits>
#include <utility>

#include <reprocs/io/command_state.hpp>
#include <reprocs/monitor/offline_monitor.hpp>
#include <reprocs/trackers/by_name.hpp>

#include "threads.hpp"

namespace reprocs::python {
namespace {

template <class TrackerType>
using MonitorOver = Monitor<typename TrackerType::Scalar, TrackerType>;

/// Checks all the rows, so that bad input changes nothing, and then calls visit(block) with an eye on Ctrl-C.
template <class Scalar>
void feed(const Rows<Scalar>& rows, const Facts& monitor, const std::function<void(const MatrixView<Scalar>&)>& visit) {
  detail::require_channels(rows.channels(), monitor.channels, "row");
  rows.for_each_block(
      [&](const MatrixView<Scalar>& block, Index first) { detail::check_frames<Scalar>(block, monitor.rows + first); });
  SignalCheck check_signals;
  rows.for_each_block([&](const MatrixView<Scalar>& block, Index first) {
    if (first > 0) check_signals();
    visit(block);
  });
}

template <class Scalar>
Batch batch_for(const Rows<Scalar>& rows, Index first_row, std::uint32_t wanted) {
  Batch batch;
  batch.first_row = first_row;
  batch.rows = rows.size();
  batch.wanted = wanted;
  batch.allocate<Scalar>(rows.channels());
  return batch;
}

template <class Scalar>
MonitorSink<Scalar> sink_into(Batch& batch) {
  return [&batch](const VectorView<Scalar>& /*row*/, const MonitorResult<Scalar>& result) { batch.add(result); };
}

template <class TrackerType>
class TypedMonitor final : public AnyMonitor {
 public:
  using Scalar = typename TrackerType::Scalar;

  explicit TypedMonitor(MonitorOver<TrackerType> monitor) : monitor_(std::move(monitor)) {}

  [[nodiscard]] std::unique_ptr<AnyMonitor> copy() const override { return std::make_unique<TypedMonitor>(monitor_); }
  void save(std::ostream& stream) const override { reprocs::save(monitor_, stream); }

  Batch push(const Array& array, std::uint32_t wanted) override {
    const Rows<Scalar> rows(array);
    Batch batch = batch_for(rows, monitor_.rows(), wanted);
    if (rows.size() == 1) {
      batch.add(monitor_.push(rows.block(0, 1).col(0)));
    } else if (rows.size() < monitor_.warm_up_left()) {  // These rows cannot wait for the model.
      feed<Scalar>(rows, facts(), [&](const MatrixView<Scalar>& block) {
        for (Index t = 0; t < block.cols(); ++t) batch.add(monitor_.push(block.col(t)));
      });
    } else {
      const MonitorSink<Scalar> sink = sink_into<Scalar>(batch);
      feed<Scalar>(rows, facts(), [&](const MatrixView<Scalar>& block) { monitor_.push(block, sink); });
    }
    return batch;
  }

  Batch push_offline(const Array& array, std::uint32_t wanted) override {
    const Rows<Scalar> rows(array);
    Batch batch = batch_for(rows, monitor_.rows(), wanted);
    const MonitorSink<Scalar> sink = sink_into<Scalar>(batch);
    OfflineMonitor offline(monitor_, {.teach_streaming = false});
    feed<Scalar>(rows, facts(), [&](const MatrixView<Scalar>& block) { offline.push(block, sink); });
    const std::vector<Event> last = offline.finish(sink);
    batch.events.insert(batch.events.end(), last.begin(), last.end());
    return batch;
  }

  std::vector<Event> finish() override {
    std::vector<Event> events;
    const auto keep = [&events](const std::vector<Event>& due) { events.insert(events.end(), due.begin(), due.end()); };
    keep(monitor_.finish([&](const VectorView<Scalar>& /*row*/, const auto& result) { keep(result.events); }));
    return events;
  }

  Matrix<double> coefficients(const Array& array) override {
    const Rows<Scalar> rows(array);
    const PrincipalComponents axes = components();
    Matrix<double> result(axes.directions.cols(), rows.size());
    Index row = 0;
    feed<Scalar>(rows, {.channels = monitor_.channels()}, [&](const MatrixView<Scalar>& block) {
      for (Index t = 0; t < block.cols(); ++t) {
        result.col(row++) = axes.coefficients(monitor_.separate(block.col(t)).low_rank.template cast<double>());
      }
    });
    return result;
  }

  void freeze(bool frozen) override { monitor_.freeze(frozen); }
  void start_over() override { monitor_.start_over(); }

  [[nodiscard]] Facts facts() const override {
    return {.float32 = std::is_same_v<Scalar, float>,
            .ready = monitor_.ready(),
            .trained = monitor_.trained(),
            .frozen = monitor_.frozen(),
            .channels = monitor_.channels(),
            .rows = monitor_.rows()};
  }

  [[nodiscard]] Summary summary() const override { return monitor_.summary(); }
  [[nodiscard]] PrincipalComponents components() const override {
    return principal_components<Scalar>(monitor_.tracker().model());
  }

 private:
  MonitorOver<TrackerType> monitor_;
};

/// Wraps make(std::type_identity<TrackerType>()) for the named tracker.
template <class Make>
std::unique_ptr<AnyMonitor> monitor_of(std::string_view method, bool float32, const Make& make) {
  const auto wrap = [&]<class TrackerType>(std::type_identity<TrackerType> type) -> std::unique_ptr<AnyMonitor> {
    return std::make_unique<TypedMonitor<TrackerType>>(make(type));
  };
  return float32 ? visit_method<float>(method, wrap) : visit_method<double>(method, wrap);
}

/// The part of the command's record that matters here.
struct NamedState : CommandState {
  detail::Fields layout;

  template <class Archive>
  void serialize(Archive& archive) {
    CommandState::serialize(archive);
    archive("layout", layout);
  }
};

/// A state that the command would have written for a monitor of this kind. Version 1's add-ons get the default method.
CommandState state_for(const std::string& kind) {
  const auto has_kind = [&kind]<class TrackerType>(std::type_identity<TrackerType> /*type*/) {
    return MonitorOver<TrackerType>::kind() == kind;
  };
  for (const std::string_view method : method_names) {
    if (visit_method<float>(method, has_kind)) return {std::string(method), true};
    if (visit_method<double>(method, has_kind)) return {std::string(method), false};
  }
  return {std::string(method_names.front()), false};
}

}  // namespace

std::unique_ptr<AnyMonitor> make_monitor(const Settings& settings, Index channels) {
  return monitor_of(
      settings.method, settings.float32, [&]<class TrackerType>(std::type_identity<TrackerType> /*type*/) {
        const auto options = std::get<typename TrackerType::Options>(std::tuple(settings.adaptive, settings.paper));
        return MonitorOver<TrackerType>(TrackerType(channels, options), settings.monitor);
      });
}

std::unique_ptr<AnyMonitor> load_any_monitor(std::istream& stream, std::vector<std::string>& names) {
  const std::string kind = saved_kind(stream);
  stream.seekg(0);
  CommandState state = state_for(kind);
  if (kind == CommandState::kind()) {
    const auto named = load<NamedState>(stream);
    state = static_cast<const CommandState&>(named);
    const bool has_header = !named.layout.get<std::vector<std::string>>("header").empty();
    if (has_header) names = named.layout.get<std::vector<std::string>>("channel_names");
  }
  return monitor_of(state.method, state.float32, [&]<class TrackerType>(std::type_identity<TrackerType> /*type*/) {
    return load_monitor<MonitorOver<TrackerType>>(state, stream);
  });
}

}  // namespace reprocs::python
