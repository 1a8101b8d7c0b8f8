#pragma once

#include <filesystem>

#include "workloads/trace/otf2/options.hpp"
#include "workloads/trace/otf2/spool.hpp"

namespace stormglass::trace::otf2 {

/// Checks a whole trace and writes it to the spool. The library keeps a file and a buffer of megabytes for each
/// location that is open, so they are read one after another.
void convert(const std::filesystem::path& anchor, const Options& options, Spool& spool);

}  // namespace stormglass::trace::otf2
