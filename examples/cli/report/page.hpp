#pragma once

#include <string>

#include "findings.hpp"
#include "recording.hpp"

namespace reprocs::cli {

/// One HTML page with no scripts, and nothing to fetch.
std::string report_page(const Findings& findings, const Recording& recording);

}  // namespace reprocs::cli
