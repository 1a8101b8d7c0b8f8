#include "models/topology/shortest_paths.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/hash.hpp"

namespace stormglass {
namespace {

constexpr int kPartialSearches = 4;

}  // namespace

void fail_cut_off(int from_node, int to_node) {
  throw InputError("network.faults", fmt::format("leave no path from node {} to node {}", from_node, to_node),
                   "slow a link instead of failing it, or place the job on other nodes");
}

bool ShortestPaths::failed(LinkId link) const { return std::ranges::binary_search(failed_, link); }

std::vector<ShortestPaths::Distance> ShortestPaths::search(int router, Way way, int until) const {
  std::vector<Distance> found(topology_.routers(), kUnreachable);
  std::vector<int> queue = {router};
  std::vector<Cable> cables;
  found[router] = 0;
  for (std::size_t next = 0; next < queue.size() && queue.size() < found.size(); ++next) {
    if (until >= 0 && found[until] != kUnreachable) break;
    const int here = queue[next];
    cables.clear();
    topology_.cables(here, cables);
    for (const Cable& cable : cables) {
      if (found[cable.router] != kUnreachable || failed(way == Way::Toward ? cable.back : cable.out)) continue;
      if (found[here] + 1 == kUnreachable) {
        throw InputError("network.faults", fmt::format("make paths of more than {} hops", found[here]),
                         "describe a smaller machine");
      }
      found[cable.router] = static_cast<Distance>(found[here] + 1);
      queue.push_back(cable.router);
    }
  }
  return found;
}

const std::vector<ShortestPaths::Distance>& ShortestPaths::distances(int from, int to) const {
  if (cache_.empty()) {
    const auto routers = static_cast<std::size_t>(topology_.routers());
    cache_.resize(std::clamp<std::size_t>(cache_bytes_ / (routers * sizeof(Distance)), 1, routers));
  }
  const int target = topology_.router_of(to);
  Kept& kept = cache_[target % cache_.size()];
  const int source = topology_.router_of(from);
  if (kept.router != target) kept = {target, 0, search(target, Way::Toward, source)};
  // Most traffic is between neighbours, so the whole network is searched only for a router with many far sources.
  if (kept.distances[source] == kUnreachable) {
    kept.distances = search(target, Way::Toward, ++kept.searches < kPartialSearches ? source : -1);
  }
  if (kept.distances[source] == kUnreachable) fail_cut_off(from, to);
  return kept.distances;
}

int ShortestPaths::hops(int from, int to) const {
  const std::scoped_lock lock(mutex_);
  return distances(from, to)[topology_.router_of(from)];
}

// Ties go by the digits of the destination, as in a fat tree, so that neighbouring destinations never share a first
// choice. A long path runs out of digits, and goes on by a hash.
void ShortestPaths::route(int from, int to, std::vector<LinkId>& links) const {
  const std::scoped_lock lock(mutex_);
  const std::vector<Distance>& left = distances(from, to);
  const auto nodes = static_cast<std::uint64_t>(topology_.nodes());
  std::uint64_t place = 1;
  for (int here = topology_.router_of(from); left[here] > 0;) {
    cables_.clear();
    topology_.cables(here, cables_);
    std::erase_if(cables_,
                  [&](const Cable& cable) { return left[cable.router] + 1 != left[here] || failed(cable.out); });
    const bool has_digit = place < nodes;
    const Cable& taken = cables_[(has_digit ? to / place : hash_of(to, here)) % cables_.size()];
    if (has_digit) place *= cables_.size();
    links.push_back(taken.out);
    here = taken.router;
  }
}

}  // namespace stormglass
