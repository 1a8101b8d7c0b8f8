#include "workloads/trace/format.hpp"

namespace stormglass::trace {

Format otf2_format() { return {"otf2", [](std::string_view) { return false; }, {}, nullptr}; }

}  // namespace stormglass::trace
