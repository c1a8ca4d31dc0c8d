#pragma once

// Seeded streams with a known answer, and the measures to score a tracker on them.
#include <reprocs/sim/corruption.hpp>
#include <reprocs/sim/cpca_stream.hpp>
#include <reprocs/sim/measures.hpp>
#include <reprocs/sim/norst_stream.hpp>
#include <reprocs/sim/stream.hpp>
#include <reprocs/sim/subspaces.hpp>
