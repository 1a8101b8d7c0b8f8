#include "models/topology/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace stormglass {
namespace {

/// A power of two that makes the rows about as many as they are long.
LinkId row_length(LinkId links) { return LinkId{1} << std::bit_width(links) / 2; }

}  // namespace

#define TOPOLOGY(kind) TopologyKind kind();
#include "models/topology/table.inc"
#undef TOPOLOGY

const std::vector<TopologyKind>& topology_kinds() {
  static const std::vector<TopologyKind> kinds = {
#define TOPOLOGY(kind) kind(),
#include "models/topology/table.inc"
#undef TOPOLOGY
  };
  return kinds;
}

Bandwidth Topology::lone_rate(int from, int to) const {
  std::vector<LinkId> links;
  route(from, to, links);
  Bandwidth rate = message_cap(from, to);
  for (const LinkId link : links) rate = std::min(rate, bandwidth(link));
  return rate;
}

LinkSpot Topology::link_spot(LinkId link) const {
  const LinkId row = row_length(link_limit());
  return {0, static_cast<int>(link % row), static_cast<int>(link / row)};
}

LinkView Topology::link_view(int /*view*/) const {
  const LinkId row = row_length(link_limit());
  return {"links, by number", fmt::format("link mod {}", row), fmt::format("link / {}", row)};
}

std::vector<int> TopologyValues::list(std::string_view key) const {
  const auto found = lists.find(key);
  return found == lists.end() ? std::vector<int>{} : found->second;
}

int TopologyValues::value(std::string_view key, int otherwise) const {
  const std::vector<int> values = list(key);
  return values.empty() ? otherwise : values.front();
}

std::vector<Bandwidth> TopologyValues::bandwidths(std::size_t count, std::string_view what) const {
  if (link_bandwidth.size() == count) return link_bandwidth;
  if (link_bandwidth.size() != 1) {
    throw TopologyError("link_bandwidth", fmt::format("has {} values for {} {}", link_bandwidth.size(), count, what),
                        "give one value for all, or one for each");
  }
  std::vector<Bandwidth> same(count, link_bandwidth.front());
  return same;
}

int TopologyValues::nodes(std::span<const int> factors, const std::string& key) const {
  std::int64_t places = 1;
  for (const int factor : factors) {
    places *= factor;
    if (places > kNodeLimit) {
      throw TopologyError("topology." + key, fmt::format("makes room for more than {} nodes", kNodeLimit),
                          "describe a smaller machine");
    }
  }
  const int filled = value("nodes", static_cast<int>(places));
  if (filled > places) {
    throw TopologyError("topology.nodes", fmt::format("is {}, but the topology has room for {}", filled, places),
                        fmt::format("lower it, or enlarge \"{}\"", key));
  }
  return filled;
}

}  // namespace stormglass
