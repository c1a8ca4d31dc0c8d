#pragma once

#include <string>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <reprocs/monitor/summary.hpp>

// The library's small records as tuples and dictionaries, of which reprocs/_results.py makes classes.
namespace reprocs::python {

namespace nb = nanobind;

template <class Record, class Convert>
nb::list list_of(const std::vector<Record>& records, const Convert& convert) {
  nb::list list;
  for (const Record& record : records) list.append(convert(record));
  return list;
}

inline nb::list to_python(const std::vector<Reading>& readings) {
  return list_of(readings, [](const Reading& each) {
    return nb::make_tuple(each.channel, each.value, each.expected, each.sigmas, each.share);
  });
}

inline nb::list to_python(const std::vector<Event>& events) {
  return list_of(events, [](const Event& each) {
    return nb::make_tuple(to_string(each.type), each.row, each.began, each.count, each.score, to_python(each.channels));
  });
}

inline nb::dict to_python(const Summary& summary) {
  nb::dict fields;
  fields["rows"] = summary.rows;
  fields["gaps"] = summary.gaps;
  fields["rank"] = summary.rank;
  fields["explained"] = summary.explained;
  fields["changes"] = summary.changes;
  fields["incidents"] = list_of(summary.incidents, [](const Incident& each) {
    return nb::make_tuple(each.began, each.ended, each.peak_row, each.peak, to_python(each.channels));
  });
  return fields;
}

}  // namespace reprocs::python
