#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace stormglass::sweep {

/// The most simulations in one sweep, repeats included. All their results are held in memory.
inline constexpr std::size_t kRunLimit = 100'000;

/// One `--vary`: a key, and its values as the text that the flag of `run` would take.
struct Axis {
  std::string key;
  std::vector<std::string> values;
};

/// Whether the key's values are names and paths, in which dots, brackets and digits mean nothing.
bool takes_names(std::string_view key);

/// Reads `KEY=V1,V2,...` and expands its ranges. Throws `InputError`.
Axis parse_axis(const std::string& text);

}  // namespace stormglass::sweep
