#pragma once

#include "models/machine.hpp"
#include "models/text/value.hpp"

namespace stormglass {

/// The keys of `mpi` that hold for all nodes. `machine` needs its node and network.
Mpi build_mpi(const Value& tree, const Machine& machine);

}  // namespace stormglass
