#pragma once

#include <vector>

#include "sim/batch.hpp"
#include "sim/sweep/plan.hpp"

namespace stormglass::sweep {

/// A result of `run`, or {"error": message}. Refuses one that lacks what a row is made of.
Attempt read_attempt(const Value& item);

/// The list of docs/sweeps.md, from an attempt for each request. It leaves out a point that has not ended: one with
/// an attempt that has neither a result nor an error.
Json rows_json(const Plan& plan, const std::vector<Attempt>& attempts);

}  // namespace stormglass::sweep
