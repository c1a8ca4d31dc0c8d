#pragma once

#include <reprocs/trackers/adaptive.hpp>
#include <reprocs/trackers/paper_trackers.hpp>
