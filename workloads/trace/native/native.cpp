#include "workloads/trace/format.hpp"

namespace stormglass::trace {

Format native_format() { return {"native", [](std::string_view) { return false; }, {}, nullptr}; }

}  // namespace stormglass::trace
