#pragma once

// Everything but video/, which needs OpenCV, and sim/.
#include <reprocs/detection/known_times.hpp>
#include <reprocs/io/checkpoint.hpp>
#include <reprocs/offline/decompose.hpp>
#include <reprocs/trackers.hpp>
