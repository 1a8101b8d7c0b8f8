#pragma once

#include <optional>
#include <vector>

#include "models/placement.hpp"
#include "sim/result.hpp"

namespace stormglass {

/// `--placement`: a policy, or the lines of a file. The request must outlive it.
class PlacementChoice {
 public:
  explicit PlacementChoice(const Request& request);

  /// How many ranks the file places, if there is one.
  [[nodiscard]] std::optional<int> ranks() const;
  [[nodiscard]] Placement apply(const Machine& machine, int count) const;

 private:
  const Request& request_;
  PlacementPolicy policy_ = PlacementPolicy::Block;
  std::vector<RequestedSeat> seats_;
};

}  // namespace stormglass
