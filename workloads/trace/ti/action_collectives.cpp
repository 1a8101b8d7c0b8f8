// The grammar of collectives. MPI ignores some counts and types on some ranks, and the recorder writes them anyway.

#include <fmt/format.h>

#include <tuple>

#include "models/error.hpp"
#include "workloads/trace/ti/action.hpp"

namespace stormglass::trace::ti {
namespace {

using enum Collective;

[[noreturn]] void fail_total() {
  throw ValueError(fmt::format("the blocks add up to more than {:g} bytes", static_cast<double>(kBytesLimit)),
                   "use smaller counts");
}

}  // namespace

void ActionParser::parse_collective(int rank, Action& action) {
  const std::size_t n = ranks_;
  uneven_.incoming.clear();
  switch (action.syntax->collective) {
    case Barrier:
      expect(action, {0});
      break;
    case Bcast:
      expect(action, {1, 2, 3});
      action.root = fields_.root(1);
      action.bytes = fields_.bytes(fields_.count(0), fields_.type(2));
      break;
    case Reduce:
      expect(action, {2, 3, 4});
      action.root = fields_.root(2);
      action.bytes = fields_.bytes(fields_.count(0), fields_.type(3));
      action.amount = fields_.amount(1, "flop count");
      break;
    case Allreduce:
    case Scan:
    case Exscan:
      expect(action, {2, 3});
      action.bytes = fields_.bytes(fields_.count(0), fields_.type(2));
      action.amount = fields_.amount(1, "flop count");
      break;
    case Gather:
    case Scatter:
    case Allgather:
    case Alltoall:
      parse_blocks(rank, action);
      break;
    case Gatherv:
    case Scatterv:
      parse_rooted_vector(rank, action);
      break;
    case Allgatherv: {
      // SimGrid's replay also takes a displacement for each rank at the end, which costs nothing.
      expect(action, {n + 1, n + 3, 2 * n + 1, 2 * n + 3});
      const bool typed = fields_.size() == n + 3 || fields_.size() == 2 * n + 3;
      std::ignore = fields_.count(0);
      if (typed) std::ignore = fields_.type(n + 1);
      read_offsets(1, fields_.type(typed ? n + 2 : fields_.size()), uneven_.blocks);
      action.uneven = &uneven_;
      break;
    }
    case Alltoallv:
      expect(action, {2 * n + 2, 2 * n + 4});
      std::ignore = fields_.count(0) + fields_.count(n + 1);
      read_offsets(1, fields_.type(2 * n + 2), uneven_.blocks);
      read_offsets(n + 2, fields_.type(2 * n + 3), uneven_.incoming);
      action.uneven = &uneven_;
      break;
    case ReduceScatter:
      parse_reduce_scatter(action);
      break;
  }
}

void ActionParser::parse_blocks(int rank, Action& action) const {
  const Collective collective = action.syntax->collective;
  const bool rooted = collective == Gather || collective == Scatter;
  expect(action, {2, 3, 4, rooted ? 5U : 4U});
  const double sent = fields_.count(0);
  // The recorder leaves out a RECVCOUNT of 0.
  const bool omitted = rooted ? fields_.size() == 4 : fields_.size() == 3;
  if (omitted && !rooted && sent != 0) expect(action, {2, 4});
  const double received = omitted ? 0 : fields_.count(1);
  std::size_t next = omitted ? 1 : 2;
  if (rooted) action.root = fields_.root(next++);
  const int send_type = fields_.type(next);
  const int recv_type = fields_.type(next + 1);

  if (rooted && rank != action.root) {
    action.bytes = collective == Gather ? fields_.bytes(sent, send_type) : fields_.bytes(received, recv_type);
    return;
  }
  // Both sides describe one block, except that the rank's own side may be empty when the call is in place.
  const bool scatters = collective == Scatter;
  const auto [own, own_type] = scatters ? std::pair(received, recv_type) : std::pair(sent, send_type);
  const auto [each, each_type] = scatters ? std::pair(sent, send_type) : std::pair(received, recv_type);
  const bool own_is_known = own != 0 && own_type != kDerivedType;
  action.bytes = own_is_known ? fields_.bytes(own, own_type) : fields_.bytes(each, each_type);
  if (own_is_known && each_type != kDerivedType && action.bytes != fields_.bytes(each, each_type)) {
    throw ValueError(fmt::format("{} sends blocks of {} bytes but receives blocks of {}", action.syntax->name,
                                 fields_.bytes(sent, send_type), fields_.bytes(received, recv_type)),
                     fmt::format("give both counts for one rank's block, in {}", action.syntax->fields));
  }
}

void ActionParser::parse_rooted_vector(int rank, Action& action) {
  const std::size_t n = ranks_;
  expect(action, {n + 1, n + 2, n + 4});
  const bool gathers = action.syntax->collective == Gatherv;
  action.root = fields_.root(n + 1);
  const double own = fields_.count(gathers ? 0 : n);
  const int own_type = fields_.type(gathers ? n + 2 : n + 3);
  const int list_type = fields_.type(gathers ? n + 3 : n + 2);
  const std::size_t list = gathers ? 1 : 0;
  if (rank == action.root) {
    read_offsets(list, list_type, uneven_.blocks);
    action.uneven = &uneven_;
  } else {
    for (std::size_t i = 0; i < n; ++i) std::ignore = fields_.count(list + i);
    action.bytes = fields_.bytes(own, own_type);
  }
}

void ActionParser::parse_reduce_scatter(Action& action) {
  std::size_t zeros = 0;
  while (zeros + 1 < fields_.size() && fields_.word(zeros) == "0") ++zeros;
  // MPI_Reduce_scatter_block is recorded as one zero for each element of a block, and then the type.
  if (zeros > 0 && zeros + 1 == fields_.size()) {
    action.ambiguous = zeros == ranks_ + 1;
    action.bytes = fields_.bytes(static_cast<double>(zeros), fields_.type(zeros));
    if (action.bytes > kBytesLimit / static_cast<Bytes>(ranks_)) fail_total();
    return;
  }
  expect(action, {ranks_ + 1, ranks_ + 2});
  read_offsets(0, fields_.type(ranks_ + 1), uneven_.blocks);
  action.uneven = &uneven_;
  action.amount = fields_.amount(ranks_, "flop count");
}

void ActionParser::read_offsets(std::size_t first, int type, Offsets& offsets) const {
  offsets.assign(1, 0);
  for (std::size_t i = 0; i < ranks_; ++i) {
    const Bytes bytes = fields_.bytes(fields_.count(first + i), type);
    if (bytes > kBytesLimit - offsets.back()) fail_total();
    offsets.push_back(offsets.back() + bytes);
  }
}

}  // namespace stormglass::trace::ti
