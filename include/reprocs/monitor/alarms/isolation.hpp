#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/alarms/judgement.hpp>

namespace reprocs::detail {

/// One wrong channel bends the predictions of the rest. This sets the worst `suspects` aside, a few at a time, until
/// the others are within `least_sigmas`, and returns the readings of those set aside. The channels in `aside` are
/// known to be wrong. If that takes more than a third of the channels, the whole system is off, and none is returned.
inline std::vector<Reading> isolate(const Judgement& now, IndexList suspects, IndexList aside, double least_sigmas) {
  constexpr int rounds = 4;       // The last takes all that are left.
  constexpr double as_bad = 0.9;  // Of the worst residual. A round cannot tell these from it.
  const Index most = std::max<Index>((now.precision.channels() - count(now.standard.gaps)) / 3, 1);
  const Index known = count(aside);
  IndexList culprits;
  aside.insert(aside.end(), now.standard.gaps.begin(), now.standard.gaps.end());
  Values completed = now.standard.values;
  Values residuals = now.standard.residuals;
  const auto sigmas = [&](Index channel) { return now.residuals.sigmas(channel, residuals[channel]); };
  for (int round = 0; round < rounds && !suspects.empty(); ++round) {
    if (known + count(culprits) > 0) {
      now.precision.complete(aside, completed);
      now.precision.residuals(completed, residuals);
    }
    double worst = 0;
    for (const Index channel : suspects) worst = std::max(worst, sigmas(channel));
    if (worst < least_sigmas) break;
    const double cut = round + 1 < rounds ? std::max(as_bad * worst, least_sigmas) : least_sigmas;
    const auto taken = std::partition(suspects.begin(), suspects.end(), [&](Index each) { return sigmas(each) < cut; });
    culprits.insert(culprits.end(), taken, suspects.end());
    aside.insert(aside.end(), taken, suspects.end());
    suspects.erase(taken, suspects.end());
    if (known + count(culprits) > most) return {};
  }
  std::vector<Reading> readings;
  if (culprits.empty()) return readings;
  now.precision.complete(aside, completed);
  now.precision.residuals(completed, residuals);
  Index off = known + count(culprits);
  for (Index channel = 0; channel < residuals.size(); ++channel) off += sigmas(channel) >= least_sigmas / 2 ? 1 : 0;
  if (off > most) return readings;
  for (const Index channel : culprits) {
    const Reading reading = now.beside(channel, completed[channel]);
    if (reading.sigmas >= least_sigmas) readings.push_back(reading);
  }
  return readings;
}

}  // namespace reprocs::detail
