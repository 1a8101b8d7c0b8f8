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

/// Two columns under any other heading may well be a rank and its node.
bool names_node_and_core(std::string_view heading) {
  const std::string first = lower_case(take_cell(heading));
  return first == "node" && lower_case(take_cell(heading)) == "core";
}

}  // namespace

std::vector<RequestedSeat> parse_placement(const Source& source) {
  std::vector<RequestedSeat> seats;
  const Heading heading =
      for_each_row(source, kRankLimit, [&](std::string_view row, int line) { seats.push_back(seat_of(row, line)); });
  if (seats.empty()) throw InputError(source.name, "places no rank", "write a line for each rank with its node number");
  const bool cores = std::ranges::any_of(seats, [](const RequestedSeat& seat) { return seat.core.has_value(); });
  if (cores && !heading.text.empty() && !names_node_and_core(heading.text)) {
    throw InputError(fmt::format("{}:{}", source.name, heading.line),
                     fmt::format(R"(the title or heading {} is not "node core")", quoted_text(trimmed(heading.text))),
                     "check that the columns are a node and a core, with no rank, and put # before this line");
  }
  return seats;
}

}  // namespace stormglass
