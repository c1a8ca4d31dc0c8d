#pragma once

// Add-ons for tables. Each takes every (frame, step) pair of any tracker, in order, and none needs another.
#include <reprocs/monitor/anomaly_scorer.hpp>
#include <reprocs/monitor/event_detector.hpp>
#include <reprocs/monitor/gap_filler.hpp>
#include <reprocs/monitor/offline_gap_filler.hpp>
#include <reprocs/monitor/summarizer.hpp>
