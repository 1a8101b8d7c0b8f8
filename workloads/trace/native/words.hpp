#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "models/error.hpp"
#include "models/text/words.hpp"
#include "models/units.hpp"

// The words of a line as what they stand for. A bad or missing one throws `ValueError`.

namespace stormglass::trace::native {

inline constexpr std::string_view kMark = "stormglass-trace";
inline constexpr int kVersion = 1;

[[noreturn]] void fail_missing(std::string_view what);
/// Takes every spelling of a whole number, such as `1e6`.
std::int64_t to_whole_slowly(std::string_view word, std::int64_t most, std::string_view what);

/// A whole number from 0 to `most`. `what` has its article: "a tag".
inline std::int64_t to_whole(std::string_view word, std::int64_t most, std::string_view what) {
  constexpr std::size_t kSafeDigits = 18;
  if (word.empty() || word.size() > kSafeDigits) return to_whole_slowly(word, most, what);
  std::int64_t value = 0;
  for (const char digit : word) {
    if (digit < '0' || digit > '9') return to_whole_slowly(word, most, what);
    value = value * 10 + (digit - '0');
  }
  return value <= most ? value : to_whole_slowly(word, most, what);
}

inline int to_int(std::string_view word, int most, std::string_view what) {
  return static_cast<int>(to_whole(word, most, what));
}

inline Bytes to_bytes(std::string_view word) { return to_whole(word, kBytesLimit, "a size in bytes"); }

/// A number from 0 to `most`.
double to_amount(std::string_view word, double most, std::string_view what);

[[noreturn]] void fail_extra(std::string_view word);

inline void require_no_more(std::string_view rest) {
  if (const std::string_view word = take_word(rest); !word.empty()) fail_extra(word);
}

struct NameHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view name) const { return std::hash<std::string_view>{}(name); }
};

/// Finds a name without copying it.
using NameIndex = std::unordered_map<std::string, int, NameHash, std::equal_to<>>;

}  // namespace stormglass::trace::native
