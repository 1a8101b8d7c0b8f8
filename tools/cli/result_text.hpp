#pragma once

#include <string>

#include "sim/result.hpp"

namespace stormglass {

/// A result for people to read, with `lead` before its tables.
std::string result_text(const Result& result, const std::string& lead = "");

}  // namespace stormglass
