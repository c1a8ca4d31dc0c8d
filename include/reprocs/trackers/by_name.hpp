#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include <reprocs/core/errors.hpp>
#include <reprocs/trackers/adaptive.hpp>
#include <reprocs/trackers/paper_trackers.hpp>

namespace reprocs {

inline constexpr std::array<std::string_view, 5> method_names{"adaptive", "norst", "reprocs", "reprocs-cpca",
                                                              "s-reprocs"};

/// Returns visit(std::type_identity<TrackerType>()) for the tracker that a user has named.
template <class Scalar, class Visit>
auto visit_method(std::string_view name, const Visit& visit) {
  if (name == "adaptive") return visit(std::type_identity<Adaptive<Scalar>>());
  if (name == "norst") return visit(std::type_identity<Norst<Scalar>>());
  if (name == "reprocs") return visit(std::type_identity<Reprocs<Scalar>>());
  if (name == "reprocs-cpca") return visit(std::type_identity<ReprocsCpca<Scalar>>());
  if (name == "s-reprocs") return visit(std::type_identity<SimpleReprocs<Scalar>>());
  throw InvalidOption(
      detail::text("method is \"", name, "\", but must be adaptive, norst, reprocs, reprocs-cpca or s-reprocs"));
}

}  // namespace reprocs
