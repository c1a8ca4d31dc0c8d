#pragma once

#include <reprocs/reprocs.hpp>

/// The outliers that a tracker finds in a flat frame with a spike in one channel.
reprocs::IndexList outliers_of_spiked_frame(reprocs::Index spiked_channel);
