#include "workloads/trace/native/wait_lists.hpp"

#include <algorithm>

namespace stormglass::trace::native {

void WaitLists::follow(const Op& op) {
  if (op.kind == OpKind::WaitAny) {
    if (++taken_by_any_ >= outstanding_) forget();
  } else if (op.request == kAllRequests) {
    forget();
  } else if (op.kind == OpKind::Wait || op.kind == OpKind::WaitOne) {
    // After a wait for any, which requests are left is known only to the engine.
    taken_by_any_ = 0;
    const auto found = open_.find(op.request);
    if (found == open_.end()) return;
    const std::size_t completed = op.kind == OpKind::Wait ? found->second : 1;
    outstanding_ -= completed;
    found->second -= completed;
    if (found->second == 0) open_.erase(found);
  } else if (op.request != kBlocking) {
    ++open_[op.request];
    ++outstanding_;
  }
}

void WaitLists::begin(const std::vector<int>& requests, Op& op) {
  queued_ = requests;
  std::ranges::sort(queued_);
  if (std::ranges::all_of(open_, [&](const auto& open) { return std::ranges::binary_search(queued_, open.first); })) {
    queued_.clear();
    op.request = kAllRequests;
  } else {
    queued_.assign(requests.rbegin(), requests.rend() - 1);
  }
}

bool WaitLists::next(Op& op) {
  if (queued_.empty()) return false;
  op = {.kind = OpKind::Wait, .request = queued_.back()};
  queued_.pop_back();
  return true;
}

void WaitLists::forget() {
  open_.clear();
  outstanding_ = taken_by_any_ = 0;
}

}  // namespace stormglass::trace::native
