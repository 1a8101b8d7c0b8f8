#pragma once

#include "workloads/workload.hpp"

namespace stormglass::trace {

/// The calls that a trace says it leaves out, each with its count over all ranks. Other formats have none.
NamedNumbers unmodelled_calls(const Workload& workload);
std::string unmodelled_warning(const NamedNumbers& calls);

}  // namespace stormglass::trace
