#include "workloads/trace/otf2/translator.hpp"

#include <fmt/format.h>
#include <otf2/OTF2_Events.h>

#include <array>
#include <limits>
#include <utility>

#include "models/error.hpp"
#include "workloads/trace/otf2/isolation.hpp"

namespace stormglass::trace::otf2 {
namespace {

using enum Collective;

/// Requests that one call completes share a label, which they get when that call is read. Until then they have this
/// one, for which only the rank's end waits.
constexpr int kUnawaited = 0;
constexpr int kBuffered = 1;
constexpr int kFirstLabel = 2;

/// A last buffer flush, or the correction of a clock, may take a rank a little past the run's stated end.
constexpr double kLengthSlack = 1.1;

/// In the order of OTF2_CollectiveOp, up to the creation of a handle.
constexpr std::array kCollectives = {Barrier,   Bcast,         Gather,   Gatherv,   Scatter,       Scatterv,
                                     Allgather, Allgatherv,    Alltoall, Alltoallv, Alltoallv,     Allreduce,
                                     Reduce,    ReduceScatter, Scan,     Exscan,    ReduceScatter, Barrier};
static_assert(kCollectives.size() == OTF2_COLLECTIVE_OP_CREATE_HANDLE + 1);

Bytes bytes_of(std::uint64_t size) {
  if (size > kBytesLimit) throw ValueError(fmt::format("has a size of {} bytes", size), kCopyAgain);
  return static_cast<Bytes>(size);
}

}  // namespace

Translator::Translator(Conversion& conversion, int rank)
    : all_(conversion),
      rank_(rank),
      timeline_(all_.definitions.ticks_per_s, all_.tree, all_.spool),
      label_(kFirstLabel) {}

const Region& Translator::region(std::uint32_t id) {
  auto& [recent_id, recent] = recent_regions_.at(id % recent_regions_.size());
  if (recent != nullptr && recent_id == id) return *recent;
  if (const auto found = all_.definitions.regions.find(id); found != all_.definitions.regions.end()) {
    recent_id = id;
    return *(recent = &found->second);
  }
  throw ValueError(fmt::format("names region {}, which is not defined", id), kCopyAgain);
}

std::uint32_t Translator::region_of(std::uint32_t context) const {
  const auto found = all_.definitions.region_of_context.find(context);
  if (found != all_.definitions.region_of_context.end()) return found->second;
  throw ValueError(fmt::format("names calling context {}, which is not defined", context), kCopyAgain);
}

const View& Translator::view(std::uint32_t comm) {
  if (const auto found = views_.find(comm); found != views_.end()) return found->second;
  return views_[comm] = all_.communicators.view(comm, rank_);
}

void Translator::enter(std::uint32_t id) {
  const Region& entered = region(id);
  if (is_mpi(entered.role)) call_has_event_ = false;
  // Another thread's time is not a rank's, so only its MPI calls matter.
  if (rank_ != kNotARank || is_mpi(entered.role)) timeline_.enter(entered);
}

void Translator::leave(std::uint32_t id) {
  const Region& left = region(id);
  if (is_mpi(left.role)) end_call();
  if (left.role == Role::Detach && rank_ != kNotARank) {
    Record wait{.request = kBuffered, .kind = OpKind::Wait};
    timeline_.write(wait);
  } else if (left.role == Role::LostMode) {
    ++all_.notes.lost_modes;
  } else if (left.role == Role::Shared && !call_has_event_) {
    ++all_.notes.left_out[left.name];
  } else if (left.role >= Role::Message && left.role <= Role::SendRecv && !call_has_event_) {
    ++all_.notes.without_peer;
  }
  if (rank_ != kNotARank || is_mpi(left.role)) timeline_.leave(left);
}

void Translator::set_recording(bool on) {
  if (rank_ == kNotARank) return;
  if (!on && timeline_.running()) ++all_.notes.pauses;
  timeline_.set_recording(on);
}

void Translator::access_remote() {
  if (timeline_.call() == nullptr) ++all_.notes.left_out["one-sided transfers outside MPI calls"];
}

Role Translator::communicate() {
  if (rank_ == kNotARank) {
    throw ValueError("communicates on a thread that is not its rank's main one, and a rank is replayed as one thread",
                     "record a run that calls MPI from the main thread alone (MPI_THREAD_FUNNELED)");
  }
  call_has_event_ = true;
  if (timeline_.call() != nullptr) return timeline_.call()->role;
  ++all_.notes.without_region;
  return Role::Other;
}

void Translator::describe(Record& record, OpKind kind, const MessageEvent& event) {
  if (event.tag > std::numeric_limits<int>::max()) throw ValueError(fmt::format("has tag {}", event.tag), kCopyAgain);
  const View& comm = view(event.comm);
  record.kind = kind;
  record.peer = comm.rank_of(event.peer);
  record.tag = static_cast<int>(event.tag);
  record.communicator = comm.id;
  record.bytes = bytes_of(event.bytes);
}

void Translator::send(const MessageEvent& event, std::optional<Request> request) {
  const Role role = communicate();
  Record record{.synchronous = role == Role::Synchronous || role == Role::SynchronousStart};
  describe(record, OpKind::Send, event);
  if (role == Role::SendRecv && !request) return exchange_.push_back(record);
  // Without Score-P's group XNONBLOCK, a non-blocking send is recorded as a blocking one.
  const bool lost_request = !request && (role == Role::Start || role == Role::SynchronousStart);
  if (lost_request) ++all_.notes.without_request;
  if (request || lost_request) record.request = kUnawaited;
  if (role == Role::Buffered) record.request = kBuffered;
  if (request) {
    record = remember(*request, record, OpKind::Send).record;
  } else {
    timeline_.write(record);
  }
  all_.ledger.message(rank_, record);
}

void Translator::receive(const MessageEvent& event) {
  const Role role = communicate();
  Record record;
  describe(record, OpKind::Recv, event);
  if (role == Role::SendRecv) {
    record.request = label_of_this_wait();
    exchange_.insert(exchange_.begin(), record);
    return;
  }
  if (role != Role::Message && role != Role::Other) ++all_.notes.without_request;
  timeline_.write(record);
  all_.ledger.message(rank_, record);
}

Translator::Started& Translator::remember(Request request, Record record, OpKind kind) {
  const auto [entry, is_new] = started_.try_emplace(request);
  if (!is_new) abandon(entry->second);
  const std::uint64_t number = timeline_.write(record);
  return entry->second = {record, number, kind};
}

void Translator::start(Request request, OpKind kind) {
  communicate();
  Started& started = remember(request, {.request = kUnawaited}, kind);
  if (kind != OpKind::Collective) return;
  started.turn = collectives_settled_ + collectives_.size();
  collectives_.push_back({started});
}

Translator::Started Translator::take(Request request, OpKind kind) {
  const auto entry = started_.extract(request);
  if (entry && entry.mapped().kind == kind) return entry.mapped();
  throw ValueError(fmt::format("completes request {}, whose start is not in the trace", request),
                   fmt::format("keep recording on from a request's start to its end, or {}", kRecordAnew));
}

void Translator::abandon(const Started& started) {
  if (started.kind == OpKind::Recv) ++all_.notes.never_completed;
  if (started.kind != OpKind::Collective) return;
  throw ValueError(fmt::format("the non-blocking collective of event {} never completes, so its kind is not known",
                               started.record.event),
                   kRecordAnew);
}

int Translator::label_of_this_wait() {
  waits_ = true;
  return label_;
}

void Translator::complete_send(Request request) {
  const Role role = communicate();
  Started started = take(request, OpKind::Send);
  if (role == Role::Free || started.record.request == kBuffered) return;
  started.record.request = label_of_this_wait();
  all_.spool.replace(started.number, started.record);
  if (role == Role::Other) end_call();
}

void Translator::complete_receive(const MessageEvent& event, Request request) {
  if (!started_.contains(request)) return receive(event);
  const Role role = communicate();
  Started started = take(request, OpKind::Recv);
  describe(started.record, OpKind::Recv, event);
  if (role != Role::Free) started.record.request = label_of_this_wait();
  all_.spool.replace(started.number, started.record);
  all_.ledger.message(rank_, started.record);
  if (role == Role::Other) end_call();
}

void Translator::cancel(Request request) {
  communicate();
  const auto found = started_.find(request);
  Started started =
      take(request, found != started_.end() && found->second.kind == OpKind::Send ? OpKind::Send : OpKind::Recv);
  if (started.kind == OpKind::Send) all_.ledger.message(rank_, started.record, -1);
  started.record.kind = OpKind::Compute;
  all_.spool.replace(started.number, started.record);
}

void Translator::end_call() {
  for (Record& half : exchange_) {
    timeline_.write(half);
    all_.ledger.message(rank_, half);
  }
  exchange_.clear();
  if (!std::exchange(waits_, false)) return;
  Record wait{.request = label_++, .kind = OpKind::Wait};
  timeline_.write(wait);
}

void Translator::collective(const CollectiveEvent& event) {
  const Region* call = timeline_.call();
  // These two bound the run, and may be called on any thread.
  if (call != nullptr && (call->role == Role::Init || call->role == Role::Finalize)) return;
  communicate();
  Started started;
  started.number = timeline_.write(started.record);
  collectives_.push_back({started, event});
  settle_collectives();
}

void Translator::complete_collective(const CollectiveEvent& event, Request request) {
  const Role role = communicate();
  Queued& queued = collectives_[take(request, OpKind::Collective).turn - collectives_settled_];
  queued.event = event;
  queued.started.record.request = label_of_this_wait();
  settle_collectives();
  if (role == Role::Other) end_call();
}

void Translator::settle_collectives() {
  for (; !collectives_.empty() && collectives_.front().event; collectives_.pop_front(), ++collectives_settled_) {
    auto& [started, event] = collectives_.front();
    describe(started.record, *event);
    all_.spool.replace(started.number, started.record);
  }
}

void Translator::describe(Record& record, const CollectiveEvent& event) {
  if (event.op > OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE) {
    throw ValueError(fmt::format("has a collective of unknown kind {}", event.op), kCopyAgain);
  }
  // Freeing a communicator waits for nobody.
  if (event.op == OTF2_COLLECTIVE_OP_DESTROY_HANDLE) return;
  const View& comm = view(event.comm);
  if (comm.inter || event.op >= kCollectives.size()) {
    ++all_.notes.left_out[comm.inter ? "collectives on intercommunicators" : "collective allocations"];
    return;
  }
  if (comm.size == 1) return;
  if (event.op == OTF2_COLLECTIVE_OP_CREATE_HANDLE) ++all_.notes.creations;
  const Collective kind = kCollectives.at(event.op);
  const bool rooted =
      kind == Bcast || kind == Reduce || kind == Gather || kind == Gatherv || kind == Scatter || kind == Scatterv;
  record.kind = OpKind::Collective;
  record.communicator = comm.id;
  record.peer = comm.member;
  record.bytes =
      static_cast<Bytes>(all_.ledger.collective(comm, record.event, kind, rooted ? comm.index_of(event.root) : 0,
                                                {bytes_of(event.sent), bytes_of(event.received)}));
}

void Translator::finish() {
  if (rank_ == kNotARank) return;
  timeline_.finish();
  const auto stated = static_cast<double>(all_.definitions.length);
  if (stated > 0 && static_cast<double>(timeline_.length()) > kLengthSlack * stated) ++all_.notes.overlong_ranks;
  for (const auto& [request, started] : started_) abandon(started);
}

}  // namespace stormglass::trace::otf2
