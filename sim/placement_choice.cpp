#include "sim/placement_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/error.hpp"
#include "platforms/placement_file.hpp"

namespace stormglass {

PlacementChoice::PlacementChoice(const Request& request) : request_(request) {
  const std::vector<std::string> names = {"block", "cyclic", "random"};
  const auto named = std::ranges::find(names, request.placement);
  if (named != names.end()) {
    policy_ = static_cast<PlacementPolicy>(named - names.begin());
    return;
  }
  std::error_code ignored;
  if (!std::filesystem::exists(request.placement, ignored)) {
    throw InputError("--placement", quoted_text(request.placement) + " is neither a policy nor a file",
                     suggest(request.placement, names));
  }
  if (request.ranks_per_node) {
    throw InputError("--ranks-per-node", "contradicts a placement file", "give only one of the two");
  }
  seats_ = parse_placement(read_source(request.placement, "placement"));
}

std::optional<int> PlacementChoice::ranks() const {
  return seats_.empty() ? std::nullopt : std::optional(static_cast<int>(seats_.size()));
}

Placement PlacementChoice::apply(const Machine& machine, int count) const {
  if (seats_.empty()) return place(machine, count, request_.ranks_per_node, policy_, request_.seed);
  if (std::ssize(seats_) < count) {
    throw InputError(request_.placement, fmt::format("places {} ranks, but the run has {}", seats_.size(), count),
                     "add a line for each rank");
  }
  return place(machine, {seats_.begin(), seats_.begin() + count}, request_.placement);
}

}  // namespace stormglass
