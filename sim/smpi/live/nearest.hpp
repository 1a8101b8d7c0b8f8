#pragma once

#include "models/collectives/algorithms.hpp"

namespace stormglass::live {

/// The name of the SMPI algorithm that stands for ours among `size` members, for a vector of `count` elements.
const char* nearest_algorithm(Collective collective, const Algorithm& algorithm, int size, Bytes count);

}  // namespace stormglass::live
