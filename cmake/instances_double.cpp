#include <reprocs/instances.hpp>

REPROCS_INSTANTIATE(double);
