#include <reprocs/monitor/analysis_body.hpp>
