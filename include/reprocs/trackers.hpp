#pragma once

#include <reprocs/trackers/paper_trackers.hpp>
