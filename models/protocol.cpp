#include "models/protocol.hpp"

namespace stormglass {
namespace {

Time scale(Time time, double factor) { return from_seconds(to_seconds(time) * factor); }

}  // namespace

MessageDelays MessageDelays::times(double factor) const {
  const Time send = scale(send_overhead, factor);
  const Time recv = scale(recv_overhead, factor);
  return {send + scale(wire(), factor) + recv, send, recv, scale(gap, factor), scale(greeting, factor)};
}

void Protocol::follow_local_curve(int from_rank, int to_rank, Bytes bytes, MessageDelays& delays) const {
  const int from = placement_.seats[from_rank].domain;
  const int to = placement_.seats[to_rank].domain;
  for (const PingPongCurve& curve : machine_.mpi.local_curves) {
    if (from / curve.reach == to / curve.reach) return follow(curve, bytes, delays);
  }
}

int Protocol::follow_curve(int extra_hops, Bytes bytes, MessageDelays& delays) const {
  const PingPongCurve* chosen = nullptr;
  for (const PingPongCurve& curve : machine_.mpi.curves) {
    if (curve.reach <= extra_hops) chosen = &curve;
  }
  if (chosen == nullptr) return 0;
  follow(*chosen, bytes, delays);
  return chosen->reach;
}

/// A measured time already holds the handshake, so that is taken out of it and not added.
void Protocol::follow(const PingPongCurve& curve, Bytes bytes, MessageDelays& delays) const {
  const Time overheads = delays.send_overhead + delays.recv_overhead;
  const Time all = std::max(scale(delays.latency, curve.latencies.at(bytes)), overheads);
  if (!is_eager(bytes)) delays.greeting = std::min(delays.greeting, all - std::max(all / 3, overheads));
  delays.latency = is_eager(bytes) ? all : all - delays.greeting;
}

}  // namespace stormglass
