#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/topology/topology.hpp"

namespace stormglass {

/// Finding a link by its name, and a detour, both take time in proportion to the links.
inline constexpr LinkId kFaultyLinkLimit = 1 << 24;

struct LinkFault {
  std::vector<LinkId> links;
  double factor = 0;  ///< of their bandwidth; zero fails them
  Bandwidth most;
};

/// The physical links that each of these names stands for: a link as results print it, or the members of a pool. None
/// for an unknown name.
std::vector<std::vector<Cable>> cables_named(const Topology& topology, std::span<const std::string> names);
/// The fix for an unknown name: some that the topology has.
std::string example_link_names(const Topology& topology);

/// The topology with these links slowed, or failed and routed around.
std::shared_ptr<const Topology> with_faults(std::shared_ptr<const Topology> healthy, std::span<const LinkFault> faults);

}  // namespace stormglass
