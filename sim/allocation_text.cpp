#include "sim/allocation_text.hpp"

#include <algorithm>
#include <cmath>

#include "models/error.hpp"
#include "models/text/words.hpp"

namespace stormglass {
namespace {

std::vector<std::string_view> pieces_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(std::min(end + 1, text.size()))) {
    end = text.find_first_of(separators);
    pieces.push_back(text.substr(0, end));
  }
  return pieces;
}

/// Nothing but digits, or else -1.
int node_count_of(std::string_view text) {
  text = trimmed(text);
  const bool digits = text.find_first_not_of("0123456789") == std::string_view::npos;
  const double value = digits ? to_number(text).value_or(-1) : -1;
  return value <= kNodeLimit ? static_cast<int>(value) : -1;
}

std::vector<int> coordinates_of(std::string_view text, int least, std::string_view whole) {
  std::vector<int> values;
  for (const std::string_view piece : pieces_of(text, "x,")) {
    values.push_back(node_count_of(piece));
    if (values.back() >= least) continue;
    throw ValueError(quoted_text(whole) + " is not a box", "write box, box:4x4x2, or with a corner box:4x4x2@0,0,2");
  }
  return values;
}

double busy_share_of(std::string_view text) {
  const bool percent = text.ends_with('%');
  const double share =
      to_number(trimmed(text.substr(0, text.size() - (percent ? 1 : 0)))).value_or(-1) / (percent ? 100 : 1);
  if (share >= 0 && share <= 1) return share;
  throw ValueError(quoted_text(text) + " is not a share",
                   "give the share of nodes that are busy, from 0 to 1, as in fragmented:0.7");
}

/// A plus separates as a comma does, because `--vary` splits at commas.
std::vector<std::pair<int, int>> node_ranges_of(std::string_view text) {
  std::vector<std::pair<int, int>> ranges;
  for (const std::string_view piece : pieces_of(text, ",+")) {
    const std::string_view dash = piece.find("..") != std::string_view::npos ? ".." : "-";
    const std::size_t at = piece.find(dash);
    const int first = node_count_of(piece.substr(0, at));
    const int last = at == std::string_view::npos ? first : node_count_of(piece.substr(at + dash.size()));
    if (first < 0 || last < first) {
      throw ValueError(quoted_text(piece) + " is not a node or a rising range of nodes",
                       "write a list such as 0-15,32,48-63");
    }
    ranges.emplace_back(first, last);
  }
  return ranges;
}

}  // namespace

Allocation parse_allocation(std::string_view text) {
  using enum Allocation::Kind;
  text = trimmed(text);
  const std::size_t colon = text.find(':');
  const bool bare = colon == std::string_view::npos;
  const std::string_view name = text.substr(0, colon);
  const std::string_view rest = bare ? "" : text.substr(colon + 1);
  if (text == "first") return {};
  if (text == "box") return {.kind = Box};
  if (text == "fragmented") return {.kind = Fragmented};
  if (name == "fragmented") return {.kind = Fragmented, .busy_share = busy_share_of(rest)};
  if (name == "box") {
    const std::size_t at = rest.find('@');
    Allocation box{.kind = Box, .sides = coordinates_of(rest.substr(0, at), 1, text)};
    if (at != std::string_view::npos) box.origin = coordinates_of(rest.substr(at + 1), 0, text);
    return box;
  }
  if (text.find_first_of("0123456789") == 0) return {.kind = List, .ranges = node_ranges_of(text)};
  throw ValueError(quoted_text(text) + " is not an allocation",
                   "write first, box, box:4x4x2, fragmented, fragmented:0.7, or a list of nodes such as 0-15,32");
}

}  // namespace stormglass
