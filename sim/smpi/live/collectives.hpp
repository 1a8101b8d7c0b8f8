#pragma once

namespace stormglass::live {

/// From now on each of SMPI's collectives runs the algorithm nearest to the one that the machine picks for that call.
void install_collectives();

}  // namespace stormglass::live
