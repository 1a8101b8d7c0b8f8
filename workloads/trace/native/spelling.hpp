#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What both writers of the format share. One is the recorder, which links none of this project's libraries.

namespace stormglass::trace::native {

inline constexpr std::string_view kMark = "stormglass-trace";
inline constexpr int kVersion = 1;

/// The members of a `comm` line, each range after a space: " 0..6:2 9".
std::string members_text(int size, const auto& rank_of) {
  std::string text;
  for (int first = 0, last = 0; first < size; first = ++last) {
    const int step = first + 1 < size ? rank_of(first + 1) - rank_of(first) : 0;
    while (step > 0 && last + 1 < size && rank_of(last + 1) - rank_of(last) == step) ++last;
    text += ' ' + std::to_string(rank_of(first));
    if (last > first) text += ".." + std::to_string(rank_of(last));
    if (step > 1) text += ':' + std::to_string(step);
  }
  return text;
}

/// The sizes of the members' blocks: "800,4*16".
std::string blocks_text(int size, const auto& bytes_of) {
  std::string text;
  for (int first = 0, end = 1; first < size; first = end++) {
    const std::int64_t bytes = bytes_of(first);
    while (end < size && bytes_of(end) == bytes) ++end;
    if (first > 0) text += ',';
    if (end - first > 1) text += std::to_string(end - first) + '*';
    text += std::to_string(bytes);
  }
  return text;
}

}  // namespace stormglass::trace::native
