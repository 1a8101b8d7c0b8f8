#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "sim/calibrate/draft.hpp"

// The steps of a calibration, in the order in which they run. Each takes the values of the earlier ones as given.

namespace stormglass {

using Measurements = std::vector<Measurement*>;

inline Measurements those_of(Measurements all, const std::function<bool(const Measurement&)>& wanted) {
  std::erase_if(all, [&](const Measurement* measurement) { return !wanted(*measurement); });
  return all;
}

/// The three memory limits, from STREAM.
void fit_memory(Draft& draft, const Measurements& all);
/// Latencies, bandwidths, the eager limit and curves, from ping-pong.
void fit_ping_pong(Draft& draft, const Measurements& all, std::vector<std::string>& warnings);
/// The NIC's bandwidth, overheads and the message rate, from windows of messages.
void fit_windows(Draft& draft, const Measurements& all);
/// Algorithms and their costs.
void fit_algorithms(Draft& draft, const Measurements& all, const std::function<void(double)>& progress);

}  // namespace stormglass
