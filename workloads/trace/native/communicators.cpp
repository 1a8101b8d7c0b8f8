#include "workloads/trace/native/communicators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace stormglass::trace::native {
namespace {

constexpr std::size_t kListedLimit = 100'000'000;

struct Range {
  int first;
  int last;
  int step = 1;
};

Range parse_range(std::string_view word, int ranks) {
  const auto rank = [&](std::string_view text) { return to_int(text, ranks - 1, "a rank of this trace"); };
  const std::size_t dots = word.find("..");
  if (dots == std::string_view::npos) return {rank(word), rank(word)};
  const std::string_view rest = word.substr(dots + 2);
  const std::size_t colon = rest.find(':');
  Range range = {rank(word.substr(0, dots)), rank(rest.substr(0, colon))};
  if (colon != std::string_view::npos) range.step = to_int(rest.substr(colon + 1), kRankLimit, "a step");
  if (range.last < range.first || range.step == 0) {
    throw ValueError(fmt::format("the range {} does not go upward", quoted_text(word)),
                     "write it as 0..60:4, or list the ranks one by one");
  }
  return range;
}

}  // namespace

Communicators::Communicators(int ranks) : ranks_(ranks) { all_.push_back({{.size = ranks}}); }

Communicator Communicators::parse_members(std::string_view text) {
  Communicator result;
  for (std::string_view word = take_field(text); !word.empty(); word = take_field(text)) {
    const auto [first, last, step] = parse_range(word, ranks_);
    // Ranks 0, 1, 2, ... need no list, which makes each copy of all ranks free.
    if (result.members.empty() && first == result.size && (step == 1 || last - first < step)) {
      result.size += (last - first) / step + 1;
      continue;
    }
    for (int rank = static_cast<int>(result.members.size()); rank < result.size; ++rank) result.members.push_back(rank);
    for (int rank = first; rank <= last; rank += step) result.members.push_back(rank);
    result.size = static_cast<int>(result.members.size());
    if (result.size > ranks_) {
      throw ValueError("the communicator has more members than there are ranks", "list each once");
    }
  }
  if (result.size == 0) fail_missing("the communicator's members");
  listed_ += result.members.size();
  if (listed_ > kListedLimit) {
    throw ValueError(fmt::format("the communicators have more than {} members in all", kListedLimit),
                     "record a shorter run");
  }
  return result;
}

void Communicators::define(std::string_view text, std::uint32_t line) {
  const std::string_view name = take_word(text);
  if (name.empty()) fail_missing("the communicator's name");
  text = trimmed(text);
  if (const auto known = ids_.find(name); known != ids_.end()) {
    Entry& entry = all_[known->second];
    if (entry.text == text) return;
    entry.text = text;
    const Communicator again = parse_members(text);
    if (again.size == entry.communicator.size && again.members == entry.communicator.members) return;
    throw ValueError(fmt::format("communicator {} has other members on line {}", quoted_text(name), entry.line),
                     "give each communicator a name of its own");
  }
  Entry entry = {parse_members(text), {}, std::string(name), std::string(text), line};
  const std::vector<int>& members = entry.communicator.members;
  if (!std::ranges::is_sorted(members)) {
    entry.by_rank.resize(members.size());
    std::iota(entry.by_rank.begin(), entry.by_rank.end(), 0);
    // Members come in ascending runs, on which a quicksort is at its worst and a merge at its best.
    std::ranges::stable_sort(entry.by_rank, {}, [&](int member) { return members[member]; });
  }
  const auto id = static_cast<int>(all_.size());
  const auto listed = static_cast<int>(members.size());
  all_.push_back(std::move(entry));
  ids_.emplace(name, id);
  for (int i = 1; i < listed; ++i) {
    if (nth_lowest(id, i) != nth_lowest(id, i - 1)) continue;
    throw ValueError(fmt::format("rank {} is in the communicator twice", nth_lowest(id, i)), "list each member once");
  }
}

int Communicators::find(std::string_view name) const {
  const auto known = ids_.find(name);
  if (known != ids_.end()) return known->second;
  throw ValueError(fmt::format("there is no communicator {}", quoted_text(name)),
                   "define it on an earlier line, as `comm NAME MEMBER..`");
}

int Communicators::member_of(int id, int rank) const {
  const Entry& entry = all_[id];
  const std::vector<int>& members = entry.communicator.members;
  if (members.empty()) {
    if (rank < entry.communicator.size) return rank;
  } else if (entry.by_rank.empty()) {
    const auto found = std::ranges::lower_bound(members, rank);
    if (found != members.end() && *found == rank) return static_cast<int>(found - members.begin());
  } else {
    const auto found = std::ranges::lower_bound(entry.by_rank, rank, {}, [&](int member) { return members[member]; });
    if (found != entry.by_rank.end() && members[*found] == rank) return *found;
  }
  throw ValueError(fmt::format("rank {} is not a member of {}, which line {} defines", rank, describe(id), entry.line),
                   "use ranks of the whole job, and a communicator that holds them");
}

int Communicators::nth_lowest(int id, int lower) const {
  const Entry& entry = all_[id];
  return entry.communicator.rank_of(entry.by_rank.empty() ? lower : entry.by_rank[lower]);
}

std::string Communicators::describe(int id) const {
  return id == 0 ? "all ranks" : "communicator " + quoted_text(all_[id].name);
}

}  // namespace stormglass::trace::native
