#pragma once

// Everything but monitor/, sim/ and video/, which most programs do not need.
#include <reprocs/detection/known_times.hpp>
#include <reprocs/io/checkpoint.hpp>
#include <reprocs/offline/decompose.hpp>
#include <reprocs/trackers.hpp>
#include <reprocs/update/set_subspace.hpp>

#ifdef REPROCS_COMPILED
#include <reprocs/instances.hpp>
#endif
