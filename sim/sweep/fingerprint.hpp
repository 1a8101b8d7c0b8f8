#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "sim/sweep/plan.hpp"

namespace stormglass::sweep {

/// A digest of each thing that the results depend on, keyed by what a message calls it.
using Fingerprint = std::map<std::string, std::string>;

/// Of a plan that has been checked.
Fingerprint fingerprint(const Plan& plan);

/// The files that the plan names, and those that its traces are made of.
std::set<std::filesystem::path> input_files(const Plan& plan);

}  // namespace stormglass::sweep
