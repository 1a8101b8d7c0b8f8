#pragma once

#include <deque>
#include <list>
#include <map>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Comm.hpp>

#include "models/protocol.hpp"
#include "sim/smpi/live/cores.hpp"
#include "sim/smpi/zone.hpp"

namespace stormglass::live {

/// Gives SMPI's messages the times of docs/timing.md.
///
/// SMPI matches messages and moves their data, and starts a transfer only at the match; its own eager mode would let
/// messages overtake. So an eager message that nobody has received yet travels as a stand-in without data, and at
/// the match SMPI's transfer takes over whatever is left of the stand-in's delay and bytes.
class Network {
 public:
  /// Makes the platform, and installs the callbacks.
  Network(const LiveJob& job, Cores& cores);

  [[nodiscard]] simgrid::s4u::Host* host(int rank) const { return zone_->host(rank); }
  [[nodiscard]] static int rank_on(const simgrid::s4u::Host* host);
  /// Whether any transfer is under way.
  [[nodiscard]] bool busy() const;
  /// Fills in the messages, the bytes and the busiest resources, given the time.
  void report(Outcome& outcome) const;

 private:
  struct Route {
    int from;
    int to;
    Bytes bytes;
    auto operator<=>(const Route&) const = default;
  };

  /// A send that has no receive yet.
  struct Sent {
    bool eager;
    bool collective;
    double posted;   ///< before its overhead
    double visible;  ///< to SMPI: after it
    double moves;    ///< when an eager one's bytes begin to move
    simgrid::kernel::timer::Timer* timer = nullptr;
    simgrid::s4u::CommPtr stand_in;
  };

  /// What a transfer that SimGrid is starting has to do.
  struct Leg {
    double delay = 0;
    double bytes = 0;
  };

  MessageDelays price(const Route& route);
  void count(const Route& route);
  void send(const Route& route);
  void launch_stand_in(const Route& route, Sent& sent);
  void receive(const Route& route);
  void find_links(int from, int to, Zone::Links& links);
  Leg start(const Route& route);
  std::optional<Sent> take(const Route& route);
  Leg take_over(const Route& route, Sent& sent);
  double depart(std::vector<NicQueue>& nics, int rank, double ready, Time gap);

  const LiveJob& job_;
  Cores& cores_;
  Protocol protocol_;
  PeerCosts peer_costs_;
  Resources resources_;
  Zone* zone_;  ///< SimGrid owns it
  /// A rendezvous books its turn a handshake ahead, which must not hold back the eager messages before it.
  std::vector<NicQueue> eager_nics_;
  std::vector<NicQueue> rendezvous_nics_;
  std::map<Route, std::list<Sent>> unmatched_;
  std::deque<std::pair<double, simgrid::s4u::CommPtr>> cancelled_;  ///< kept until SimGrid is done with them
  std::deque<std::size_t> slots_;                                   ///< of the zone's caps, the latest last
  const Route* stand_in_ = nullptr;                                 ///< the one that is starting
  Leg leg_;
  Path path_;
  std::int64_t messages_ = 0;
  double bytes_ = 0;
};

}  // namespace stormglass::live
