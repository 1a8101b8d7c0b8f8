#pragma once

#include "sim/result.hpp"

namespace stormglass {

/// Refuses ranks that would not fit in memory even if they sent nothing. `Engine::Auto` counts as the flow engine.
void require_room_for(int ranks, Engine engine);

}  // namespace stormglass
