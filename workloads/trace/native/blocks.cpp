#include "workloads/trace/native/blocks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/trace/native/words.hpp"

namespace stormglass::trace::native {
namespace {

Offsets offsets_of(const Runs& runs) {
  if (runs.empty()) return {};
  Offsets offsets = {0};
  for (const auto& [count, bytes] : runs) {
    for (int i = 0; i < count; ++i) offsets.push_back(offsets.back() + bytes);
  }
  return offsets;
}

}  // namespace

void parse_blocks(std::string_view word, int members, Runs& runs) {
  if (word.empty()) fail_missing("a list of block sizes");
  std::int64_t blocks = 0;
  Bytes room = kBytesLimit;
  for (std::size_t start = 0; start <= word.size();) {
    const std::size_t comma = std::min(word.find(',', start), word.size());
    std::string_view item = word.substr(start, comma - start);
    start = comma + 1;
    int count = 1;
    if (const std::size_t star = item.find('*'); star != std::string_view::npos) {
      count = to_int(item.substr(0, star), kRankLimit, "a number of blocks");
      item.remove_prefix(star + 1);
    }
    const Bytes bytes = to_bytes(item);
    blocks += count;
    if (count == 0 || blocks > members) continue;
    if (bytes > room / count) {
      throw ValueError(fmt::format("the blocks add up to more than {:g} bytes", static_cast<double>(kBytesLimit)),
                       "use smaller ones");
    }
    room -= bytes * count;
    if (runs.empty() || runs.back().bytes != bytes) runs.push_back({0, bytes});
    runs.back().count += count;
  }
  if (blocks != members) {
    throw ValueError(fmt::format("the number of blocks is {}, but the communicator's size is {}", blocks, members),
                     fmt::format("give a size for each member, joined by commas, or {}*BYTES", members));
  }
}

Bytes block_of(const Runs& runs, int member) {
  for (const auto& [count, bytes] : runs) {
    if (member < count) return bytes;
    member -= count;
  }
  return 0;
}

std::shared_ptr<const UnevenBlocks> BlockCache::get(const Runs& blocks, const Runs& incoming) {
  if (known_.size() > sweep_at_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * known_.size() + 1;
  }
  std::weak_ptr<const UnevenBlocks>& entry = known_[{blocks, incoming}];
  last_ = entry.lock();
  if (!last_) entry = last_ = std::make_shared<UnevenBlocks>(UnevenBlocks{offsets_of(blocks), offsets_of(incoming)});
  return last_;
}

}  // namespace stormglass::trace::native
