#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "models/machine.hpp"
#include "models/placement.hpp"

namespace stormglass {

/// The delays of one message between two ranks, none of which use bandwidth.
struct MessageDelays {
  Time latency;  ///< L, with both overheads inside it
  Time send_overhead;
  Time recv_overhead;
  Time gap;       ///< how long the sender's NIC is busy with it; zero if it does not queue there
  Time greeting;  ///< the handshake of a rendezvous: 2 L, unless a measured curve leaves less

  /// From leaving the sender's NIC until the bytes begin to move.
  [[nodiscard]] Time wire() const { return latency - send_overhead - recv_overhead; }
  [[nodiscard]] Time handshake() const { return greeting; }
  [[nodiscard]] MessageDelays times(double factor) const;
};

/// Latencies, overheads and the choice between eager and rendezvous.
class Protocol {
 public:
  Protocol(const Machine& machine, const Placement& placement)
      : machine_(machine), placement_(placement), nearest_hops_(machine.topology->nearest_hops()) {}

  [[nodiscard]] bool is_eager(Bytes bytes) const { return bytes <= machine_.mpi.eager_limit; }

  [[nodiscard]] Time gap(const NodeType& sender, Bytes bytes) const {
    const Curve& slots = machine_.mpi.slots;
    return slots.empty() ? sender.message_gap : from_seconds(to_seconds(sender.message_gap) * slots.at(bytes));
  }

  [[nodiscard]] MessageDelays delays(int from_rank, int to_rank, Bytes bytes = 0) const {
    const Placement::Node& from = placement_.node_of(from_rank);
    const Placement::Node& to = placement_.node_of(to_rank);
    const NodeType& sender = *from.type;
    if (from.number == to.number) {
      const bool through_nic = machine_.mpi.local_through_nic;
      const MessageCosts& ends = through_nic ? sender.remote : sender.local;
      MessageDelays local = {sender.local.latency, ends.send_overhead, ends.recv_overhead,
                             through_nic ? gap(sender, bytes) : Time{}, 2 * sender.local.latency};
      if (!machine_.mpi.local_curves.empty()) follow_local_curve(from_rank, to_rank, bytes, local);
      return local;
    }
    const MessageCosts& receiver = to.type->remote;
    int extra_hops = machine_.topology->hops(from.number, to.number) - nearest_hops_;
    const Time nearest =
        std::max({sender.remote.latency, receiver.latency, sender.remote.send_overhead + receiver.recv_overhead});
    MessageDelays remote = {nearest, sender.remote.send_overhead, receiver.recv_overhead, gap(sender, bytes),
                            2 * nearest};
    if (!machine_.mpi.curves.empty()) extra_hops -= follow_curve(extra_hops, bytes, remote);
    remote.latency += extra_hops * machine_.hop_latency;
    remote.greeting += 2 * extra_hops * machine_.hop_latency;
    return remote;
  }

 private:
  void follow_local_curve(int from_rank, int to_rank, Bytes bytes, MessageDelays& delays) const;
  /// Returns how many of the extra hops the curve covers.
  int follow_curve(int extra_hops, Bytes bytes, MessageDelays& delays) const;
  void follow(const PingPongCurve& curve, Bytes bytes, MessageDelays& delays) const;

  const Machine& machine_;
  const Placement& placement_;
  int nearest_hops_;
};

/// A library that polls a queue for every connection gets slower with each peer that a rank has sent to.
class PeerCosts {
 public:
  PeerCosts(Time each, int ranks) : each_(each), counts_(each > Time{} ? ranks : 0) {}

  [[nodiscard]] bool free() const { return counts_.empty(); }

  /// What this send costs: the overhead for each of the rank's peers, this one included, beyond the first.
  Time send(int from, int to) {
    if (pairs_.insert(static_cast<std::uint64_t>(from) << 32 | static_cast<std::uint64_t>(to)).second) ++counts_[from];
    return from_seconds(to_seconds(each_) * (counts_[from] - 1));
  }

 private:
  Time each_;
  std::vector<int> counts_;
  std::unordered_set<std::uint64_t> pairs_;
};

/// A node's NIC as a queue: it starts one message per gap. Callers ask in the order of time.
class NicQueue {
 public:
  Time depart(Time ready, Time gap) {
    const Time slot = std::max(ready, free_);
    free_ = later(slot, gap);
    busy_ += gap;
    return slot;
  }
  [[nodiscard]] Time busy() const { return busy_; }

 private:
  Time free_{};
  Time busy_{};
};

}  // namespace stormglass
