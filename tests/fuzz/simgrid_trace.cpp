#include <algorithm>

#include "tests/fuzz/target.hpp"
#include "tests/fuzz/trace.hpp"

/// Up to three files with a bar between them: the trace, and the rank files `a` and `b`, which it may list.
void read_fuzzed(std::string_view input) {
  using namespace stormglass;
  if (names_a_folder(input)) return;
  const auto take_file = [&](const std::string& name) {
    const std::string text(input.substr(0, input.find('|')));
    input.remove_prefix(std::min(text.size() + 1, input.size()));
    return scratch().write(name, text);
  };
  const std::string path = take_file("trace");
  take_file("a");
  take_file("b");
  check_trace(path, {{"derived_type_bytes", "24"}});
}
