#include "workloads/patterns/pattern.hpp"

namespace stormglass::skeleton {

#define PATTERN(name, ...) std::unique_ptr<Pattern> make_##name(Arguments& arguments);
#include "workloads/patterns/table.inc"
#undef PATTERN
PatternType collective_type(Collective collective);

const std::vector<PatternType>& pattern_types() {
  static const std::vector<PatternType> types = [] {
    std::vector<PatternType> all = {
#define PATTERN(name, ...) {#name, {__VA_ARGS__}, make_##name},
#include "workloads/patterns/table.inc"
#undef PATTERN
    };
    for (std::size_t i = 0; i < kCollectiveNames.size(); ++i)
      all.push_back(collective_type(static_cast<Collective>(i)));
    return all;
  }();
  return types;
}

}  // namespace stormglass::skeleton
