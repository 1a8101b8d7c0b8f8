#include "platforms/placement_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/error.hpp"
#include "models/text/words.hpp"
#include "platforms/rows.hpp"

namespace stormglass {
namespace {

RequestedSeat seat_of(std::string_view row, int line) {
  std::string_view rest = row;
  const std::optional<int> node = to_whole(take_cell(rest), 0, kNodeLimit);
  const bool has_core = !rest.empty();
  const std::optional<int> core = to_whole(take_cell(rest), 0, kNodeLimit);
  if (node && has_core == core.has_value() && rest.empty() && !has_thousands_comma(row)) return {*node, core, line};
  throw ValueError(quoted_text(trimmed(row)) + " is not a placement",
                   R"(write a node number, or a node and a core, counting from 0 and with no thousands separator, )"
                   R"(as in "1024" or "12 3")");
}

/// Two columns under another heading may be a rank and its node. Above one column, "NaN" or "n/a" is a missing node.
bool fits_columns(std::string_view heading, bool cores) {
  constexpr std::size_t kShortestTitle = 5;
  const bool is_title = trimmed(heading).size() >= kShortestTitle;
  const bool node = lower_case(take_cell(heading)) == "node";
  return cores ? node && lower_case(take_cell(heading)) == "core" : node || is_title;
}

}  // namespace

std::vector<RequestedSeat> parse_placement(const Source& source) {
  std::vector<RequestedSeat> seats;
  const Heading heading =
      for_each_row(source, kRankLimit, [&](std::string_view row, int line) { seats.push_back(seat_of(row, line)); });
  if (seats.empty()) throw InputError(source.name, "places no rank", "write a line for each rank with its node number");
  const bool cores = std::ranges::any_of(seats, [](const RequestedSeat& seat) { return seat.core.has_value(); });
  if (!heading.text.empty() && !fits_columns(heading.text, cores)) {
    throw InputError(fmt::format("{}:{}", source.name, heading.line),
                     fmt::format(R"(the title or heading {} is not "{}")", quoted_text(trimmed(heading.text)),
                                 cores ? "node core" : "node"),
                     "check that each line is a node and perhaps a core, with no rank, and put # before this one");
  }
  return seats;
}

}  // namespace stormglass
