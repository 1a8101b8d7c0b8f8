#pragma once

#include <string>

#include "sim/sweep/plan.hpp"
#include "tools/cli/flags.hpp"

namespace stormglass {

/// A sweep's rows as CSV, JSON or an aligned table.
std::string sweep_text(const sweep::Plan& plan, const Json& rows, Format format);

}  // namespace stormglass
