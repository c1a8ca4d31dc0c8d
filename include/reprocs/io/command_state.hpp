#pragma once

#include <concepts>
#include <cstdlib>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <reprocs/io/checkpoint.hpp>
#include <reprocs/io/version1_monitor.hpp>

namespace reprocs {

/// The file of `reprocs track --state` holds two records: one that begins with these fields, then a Monitor.
struct CommandState {
  std::string method;
  bool float32 = false;
  std::optional<detail::Fields> version1{};  ///< A version 1 record, whole. The second is then a bare tracker.

  static std::string kind() { return "reprocs track"; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("method", method);
    archive("float32", float32);
    if constexpr (Archive::loading) archive("version1", version1);
  }
};

namespace detail::version1 {

template <std::derived_from<CommandState> State>
struct Upgrade<State> {
  static Fields from(Envelope& envelope) {
    envelope.require_kind(State::kind());
    Fields fields = fields_of(envelope);
    const std::optional<Fields> whole = fields;
    fields.set("unseen", fields.get<Fields>("monitors").get<IndexList>("unseen"));
    return fields.set("version1", whole);
  }
};

template <class Tracker>
Fields command_monitor_from(const Fields& run, Tracker tracker) {
  const auto monitors = run.get<Fields>("monitors");
  const auto part = [&monitors](const char* name) { return monitors.get<std::optional<Fields>>(name); };
  const AddOns old{
      .channels = tracker.channels(), .filler = part("filler"), .scorer = part("scorer"), .detector = part("detector")};

  // Version 1 kept the warm-up's rows outside the tracker, so they are pushed now.
  const auto warm_up = run.get<std::vector<double>>("warm_up");
  const Index rows = count(warm_up) / old.channels;
  const Index room = tracker.window().history().capacity() - tracker.window().history().size();
  expect_state(rows * old.channels == count(warm_up) && (rows == 0 || (!tracker.ready() && rows < room)),
               "the rows of the warm-up");
  const Eigen::Map<const Matrix<double>> held(warm_up.data(), old.channels, rows);
  for (Index t = 0; t < rows; ++t) tracker.push(held.col(t).template cast<typename Tracker::Scalar>());

  Fields options;
  constexpr std::string_view patience = "--patience ";
  constexpr double longest_patience = 1e9;
  for (const std::string& parameter : run.get<std::vector<std::string>>("parameters")) {
    if (!parameter.starts_with(patience)) continue;
    const double given = std::strtod(parameter.c_str() + patience.size(), nullptr);
    expect_state(given >= 0 && given <= longest_patience, "the patience");
    options.set("patience", static_cast<Index>(given));
  }
  return monitor_from(old, options, tracker, tracker.frames());
}

}  // namespace detail::version1

/// Reads the record that follows `state`, whose method and precision say what type it has.
template <class MonitorType>
MonitorType load_monitor(const CommandState& state, std::istream& stream) {
  if (!state.version1) return load<MonitorType>(stream);
  MonitorType monitor;
  try {
    const detail::Fields fields =
        detail::version1::command_monitor_from(*state.version1, load<typename MonitorType::Tracker>(stream));
    detail::Reader::decode(fields.bytes, monitor);
  } catch (const std::invalid_argument& error) {
    throw InvalidState(detail::text("the saved state holds an impossible value: ", error.what()));
  }
  return monitor;
}

}  // namespace reprocs
