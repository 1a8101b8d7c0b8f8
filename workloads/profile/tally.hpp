#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace stormglass {

struct Volume {
  std::int64_t count = 0;
  double bytes = 0;

  void add(double size) {
    ++count;
    bytes += size;
  }
};

/// Counts by key in bounded memory. Past its capacity it keeps the frequent keys, as Misra and Gries (1982) do: no key
/// with more than 2 / capacity of all occurrences is lost, and counts become lower bounds.
template <class Key>
class Tally {
 public:
  explicit Tally(std::size_t capacity) : capacity_(capacity) {}

  void add(const Key& key, double bytes) {
    Entry& entry = entries_[key];
    entry.volume.add(bytes);
    ++entry.credit;
    if (entries_.size() > capacity_) thin();
  }

  [[nodiscard]] bool exact() const { return exact_; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  /// At most `limit` keys, the commonest first.
  [[nodiscard]] std::vector<std::pair<Key, Volume>> commonest(std::size_t limit) const {
    std::vector<std::pair<Key, Volume>> all;
    all.reserve(entries_.size());
    for (const auto& [key, entry] : entries_) all.emplace_back(key, entry.volume);
    std::ranges::stable_sort(all, std::greater{}, [](const auto& item) { return item.second.count; });
    all.resize(std::min(limit, all.size()));
    return all;
  }

 private:
  struct Entry {
    Volume volume;
    std::int64_t credit = 0;
  };

  void thin() {
    std::vector<std::int64_t> credits;
    credits.reserve(entries_.size());
    for (const auto& [key, entry] : entries_) credits.push_back(entry.credit);
    const auto median = credits.begin() + std::ssize(credits) / 2;
    std::ranges::nth_element(credits, median);
    for (auto& [key, entry] : entries_) entry.credit -= *median;
    std::erase_if(entries_, [](const auto& item) { return item.second.credit <= 0; });
    exact_ = false;
  }

  std::size_t capacity_;
  std::map<Key, Entry> entries_;
  bool exact_ = true;
};

}  // namespace stormglass
