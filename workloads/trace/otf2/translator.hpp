#pragma once

#include <array>
#include <deque>
#include <optional>
#include <unordered_map>

#include "workloads/trace/otf2/ledger.hpp"
#include "workloads/trace/otf2/timeline.hpp"

namespace stormglass::trace::otf2 {

/// How often the trace held something that the user should know of.
struct Notes {
  using Count = std::uint64_t;
  std::map<std::string, Count> left_out;  ///< by the call's name
  Count without_peer = 0;
  Count without_region = 0;
  Count without_request = 0;
  Count never_completed = 0;
  Count lost_modes = 0;
  Count pauses = 0;
  Count overlong_ranks = 0;
  Count creations = 0;
};

/// What the locations of a trace add to, one after another.
struct Conversion {
  const Definitions& definitions;
  Spool& spool;
  Ledger ledger;
  Communicators communicators{definitions};
  CallTree tree;
  Notes notes;
};

struct MessageEvent {
  std::uint32_t peer;
  std::uint32_t comm;
  std::uint32_t tag;
  std::uint64_t bytes;
};

struct CollectiveEvent {
  std::uint8_t op;
  std::uint32_t comm;
  std::uint32_t root;
  std::uint64_t sent;
  std::uint64_t received;
};

/// Turns one location's events into records.
class Translator {
 public:
  using Request = std::uint64_t;
  static constexpr int kNotARank = -1;

  Translator(Conversion& conversion, int rank);

  Timeline& timeline() { return timeline_; }
  void enter(std::uint32_t region);
  void leave(std::uint32_t region);
  void enter_context(std::uint32_t context) { enter(region_of(context)); }
  void leave_context(std::uint32_t context) { leave(region_of(context)); }
  void set_recording(bool on);
  void access_remote();

  void send(const MessageEvent& event, std::optional<Request> request);
  void receive(const MessageEvent& event);
  void collective(const CollectiveEvent& event);
  /// A receive or collective of which all else is known only when it completes.
  void start(Request request, OpKind kind);
  void complete_send(Request request);
  void complete_receive(const MessageEvent& event, Request request);
  void complete_collective(const CollectiveEvent& event, Request request);
  void cancel(Request request);
  void finish();

 private:
  /// A record that is written, and will change.
  struct Started {
    Record record;
    std::uint64_t number = 0;
    OpKind kind = OpKind::Compute;
    std::uint64_t turn = 0;  ///< of a collective, among all of this rank's
  };
  struct Queued {
    Started started;
    std::optional<CollectiveEvent> event;
  };

  const Region& region(std::uint32_t id);
  [[nodiscard]] std::uint32_t region_of(std::uint32_t context) const;
  const View& view(std::uint32_t comm);
  /// Notes that the call has an event, and returns its role.
  Role communicate();
  void describe(Record& record, OpKind kind, const MessageEvent& event);
  Started& remember(Request request, Record record, OpKind kind);
  Started take(Request request, OpKind kind);
  void abandon(const Started& started);
  int label_of_this_wait();
  void end_call();
  void settle_collectives();
  void describe(Record& record, const CollectiveEvent& event);

  Conversion& all_;
  int rank_;
  Timeline timeline_;
  /// Most events name a region, and nearly always one of the last few.
  std::array<std::pair<std::uint32_t, const Region*>, 64> recent_regions_{};
  std::unordered_map<std::uint32_t, View> views_;
  std::unordered_map<Request, Started> started_;
  /// Members pair their collectives in the order of their starts, but a communicator is known only at the end.
  std::deque<Queued> collectives_;
  std::uint64_t collectives_settled_ = 0;
  std::vector<Record> exchange_;  ///< the halves of an MPI_Sendrecv
  int label_;
  bool waits_ = false;
  bool call_has_event_ = false;
};

}  // namespace stormglass::trace::otf2
