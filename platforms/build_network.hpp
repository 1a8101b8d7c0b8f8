#pragma once

#include <memory>

#include "models/text/value.hpp"
#include "models/topology/topology.hpp"

namespace stormglass {

/// The routers and links of a machine's `network`, all of them healthy.
std::shared_ptr<const Topology> build_topology(const Value& network);

}  // namespace stormglass
