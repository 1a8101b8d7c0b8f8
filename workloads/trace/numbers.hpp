#pragma once

#include <string>
#include <string_view>

// What holds for the numbers of a trace in any format.

namespace stormglass::trace {

/// Flops or the like in one call. It keeps the sum over any trace finite.
inline constexpr double kWorkLimit = 1e100;

/// Whether a count such as 8.000, which reads as eight, could be eight thousand.
inline bool may_be_thousands(std::string_view word) {
  return word.ends_with(".000") && word.size() <= std::string_view("999.000").size() && word.front() != '0';
}

/// The fix for a bad number: `otherwise`, unless a locale has put a separator in it.
inline std::string number_fix(std::string_view word, const std::string& otherwise) {
  const bool localized = word.find(',') != std::string_view::npos || may_be_thousands(word);
  return localized ? "write a decimal point and no thousands separator, as programs do under LC_ALL=C" : otherwise;
}

}  // namespace stormglass::trace
