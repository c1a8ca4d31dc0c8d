#pragma once

#include <string>

#include "findings.hpp"
#include "timeline.hpp"

namespace reprocs::cli {

/// One HTML page with no scripts, and nothing to fetch.
std::string report_page(const Findings& findings, const Timeline& timeline);

}  // namespace reprocs::cli
