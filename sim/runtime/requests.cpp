#include "sim/runtime/requests.hpp"

namespace stormglass {

void OpenRequests::Index::add(Pending& pending, Id id) {
  pending.turn = turns++;
  by_label.emplace(std::pair(pending.label, pending.turn), id);
  if (pending.done != kUnknown) add_end(pending, id);
}

void OpenRequests::Index::add_end(const Pending& pending, Id id) { by_end.emplace(pending.done, pending.turn, id); }

Id OpenRequests::Index::first_with(int label) const {
  if (label == kAllRequests) return by_label.begin()->second;
  const auto first = by_label.lower_bound({label, 0});
  return first != by_label.end() && first->first.first == label ? first->second : kNone;
}

void OpenRequests::make_index(Pool<Pending>& pool) {
  index_ = std::make_unique<Index>();
  for (Id id = list_.head; id != kNone; id = pool[id].next) index_->add(pool[id], id);
  list_ = {};
}

Id OpenRequests::first_to_end(Pool<Pending>& pool) {
  if (!index_ && size_ > kLongSearch) make_index(pool);
  if (index_) return index_->by_end.empty() ? kNone : std::get<2>(*index_->by_end.begin());
  Id first = kNone;
  for (Id id = list_.head; id != kNone; id = pool[id].next) {
    if (pool[id].done != kUnknown && (first == kNone || pool[id].done < pool[first].done)) first = id;
  }
  return first;
}

void OpenRequests::remove(Pool<Pending>& pool, Id id) {
  --size_;
  if (index_) {
    const Pending& pending = pool[id];
    index_->by_label.erase({pending.label, pending.turn});
    index_->by_end.erase({pending.done, pending.turn, id});
    if (empty()) index_.reset();
    return;
  }
  Id before = kNone;
  for (Id other = list_.head; other != id; other = pool[other].next) before = other;
  list_.unlink(pool, before, id);
}

}  // namespace stormglass
