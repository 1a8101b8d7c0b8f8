#pragma once

#include <cstddef>
#include <optional>

namespace stormglass::trace::otf2 {

/// The `--param` values of an OTF2 trace.
struct Options {
  std::size_t phases = 20;
  std::optional<bool> in_place;
  bool spread_alltoallv = false;
};

}  // namespace stormglass::trace::otf2
