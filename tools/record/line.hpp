#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace stormglass::record {

inline void add_text(std::string& line, std::string_view text) { line += text; }
inline void add_text(std::string& line, char letter) { line += letter; }
inline void add_text(std::string& line, std::int64_t number) {
  std::array<char, 20> digits;
  line.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}
inline void add_text(std::string& line, int number) { add_text(line, std::int64_t{number}); }

/// Joins texts and integers.
template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::string line;
  line.reserve(63);
  (add_text(line, parts), ...);
  return line;
}

}  // namespace stormglass::record
