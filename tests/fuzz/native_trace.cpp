#include "tests/fuzz/target.hpp"
#include "tests/fuzz/trace.hpp"

void read_fuzzed(std::string_view input) {
  using namespace stormglass;
  if (!names_a_folder(input)) check_trace(scratch().write("trace", std::string(input)), {});
}
