#include "workloads/trace/otf2/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/error.hpp"
#include "models/text/words.hpp"
#include "workloads/trace/otf2/archive.hpp"
#include "workloads/trace/otf2/translator.hpp"

namespace stormglass::trace::otf2 {
namespace {

namespace fs = std::filesystem;
using std::uint32_t;
using std::uint64_t;

/// Opening a reader costs as much as a thousand events, but it searches a list of all locations that it has had.
constexpr std::size_t kLocationsPerReader = 32;

struct Listener {
  Archive& archive;
  Bookmark& bookmark;
  Translator& translator;
};

/// The library's callback for a `Handler`, which takes the translator and then the fields of the event.
template <class Handler>
auto on(Handler /*handler*/) {
  return [](OTF2_LocationRef, OTF2_TimeStamp time, uint64_t event, void* data, OTF2_AttributeList*, auto... fields) {
    const auto& listener = *static_cast<Listener*>(data);
    return listener.archive.guard([&] {
      listener.bookmark.reach(event);
      listener.translator.timeline().advance(time, event);
      Handler{}(listener.translator, fields...);
    });
  };
}

void listen_to_regions(OTF2_EvtReaderCallbacks* all) {
  OTF2_EvtReaderCallbacks_SetEnterCallback(all, on([](Translator& to, uint32_t region) { to.enter(region); }));
  OTF2_EvtReaderCallbacks_SetLeaveCallback(all, on([](Translator& to, uint32_t region) { to.leave(region); }));
  OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(
      all, on([](Translator& to, uint32_t context, auto...) { to.enter_context(context); }));
  OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(
      all, on([](Translator& to, uint32_t context) { to.leave_context(context); }));
  OTF2_EvtReaderCallbacks_SetBufferFlushCallback(all,
                                                 on([](Translator& to, uint64_t end) { to.timeline().skip_to(end); }));
  OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(
      all, on([](Translator& to, auto mode) { to.set_recording(mode == OTF2_MEASUREMENT_ON); }));
  const auto tasks = on([](Translator& to, auto...) { to.timeline().allow_tasks(); });
  OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback(all, tasks);
  OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback(all, tasks);
  OTF2_EvtReaderCallbacks_SetUnknownCallback(all, on([](Translator& /*to*/) {
                                               throw ValueError("is damaged, or of a kind that OTF2 " OTF2_VERSION
                                                                " does not know",
                                                                "see whether otf2-print reads it");
                                             }));
}

void listen_to_mpi(OTF2_EvtReaderCallbacks* all) {
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(
      all, on([](Translator& to, auto... message) { to.send({message...}, std::nullopt); }));
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(all,
                                             on([](Translator& to, auto... message) { to.receive({message...}); }));
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(
      all, on([](Translator& to, auto peer, auto comm, auto tag, auto bytes, uint64_t request) {
        to.send({peer, comm, tag, bytes}, request);
      }));
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(
      all, on([](Translator& to, uint64_t request) { to.complete_send(request); }));
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(
      all, on([](Translator& to, uint64_t request) { to.start(request, OpKind::Recv); }));
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(
      all, on([](Translator& to, auto peer, auto comm, auto tag, auto bytes, uint64_t request) {
        to.complete_receive({peer, comm, tag, bytes}, request);
      }));
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(
      all, on([](Translator& to, uint64_t request) { to.cancel(request); }));
  OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(
      all, on([](Translator& to) { to.timeline().set_in_collective(true); }));
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(all, on([](Translator& to, auto... call) {
                                                        to.timeline().set_in_collective(false);
                                                        to.collective({call...});
                                                      }));
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(
      all, on([](Translator& to, uint64_t request) { to.start(request, OpKind::Collective); }));
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
      all, on([](Translator& to, auto op, auto comm, auto root, auto sent, auto received, uint64_t request) {
        to.complete_collective({op, comm, root, sent, received}, request);
      }));
  const auto remote = on([](Translator& to, auto...) { to.access_remote(); });
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(all, remote);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(all, remote);
  OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(all, remote);
}

void report(const Notes& notes, std::size_t other_threads, Index& index) {
  const auto note = [](std::vector<std::string>& list, uint64_t count, std::string_view what) {
    if (count > 0) list.push_back(fmt::format("{} ({} in all)", what, count));
  };
  std::string calls;
  for (const auto& [name, count] : notes.left_out)
    calls += fmt::format("{}{} ({})", calls.empty() ? "" : ", ", name, count);
  if (!calls.empty()) index.warnings.push_back("these calls are not replayed, and take no time: " + calls);
  note(index.warnings, notes.overlong_ranks,
       "some ranks run for longer than the trace says that it lasts, so their clock offsets may be damaged");
  note(index.warnings, notes.pauses, "what a rank did while recording was switched off is left out");
  note(index.warnings, notes.without_region,
       "some MPI events lie outside MPI regions, so the time spent waiting for them counts as compute");
  note(index.warnings, notes.without_request,
       "some non-blocking messages have no request events, so nothing waits for the send, and the receive is posted "
       "where it ended; record with SCOREP_MPI_ENABLE_GROUPS=all");
  note(index.warnings, notes.never_completed, "receives that never complete are left out");
  note(index.warnings, notes.lost_modes, "persistent synchronous and buffered sends are replayed as standard ones");
  note(index.assumptions, notes.without_peer, "sends and receives without a message were with MPI_PROC_NULL");
  if (notes.creations > 0) index.assumptions.emplace_back("creating a communicator costs a barrier");
  note(index.assumptions, other_threads,
       "threads that are not ranks count only through the time of their rank's main thread");
}

/// Those of the ranks, in order, and then those of other threads that have events.
std::vector<uint64_t> locations_to_read(const Definitions& definitions) {
  std::vector<uint64_t> locations = definitions.ranks;
  const std::set<uint64_t> ranks(locations.begin(), locations.end());
  for (const auto& [id, location] : definitions.locations) {
    if (location.is_thread && location.events > 0 && !ranks.contains(id)) locations.push_back(id);
  }
  return locations;
}

void read_trace(const fs::path& anchor, const Options& options, Spool& spool, Bookmark& bookmark) {
  Archive whole(anchor, bookmark);
  const Definitions definitions = read_definitions(whole);
  Conversion conversion{definitions, spool, Ledger([&](int rank, uint32_t event) {
                          return place_of(location_file(anchor, definitions.ranks[rank], ".evt"), event);
                        })};
  const std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&OTF2_EvtReaderCallbacks_Delete)> callbacks(
      OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
  listen_to_regions(callbacks.get());
  listen_to_mpi(callbacks.get());

  // Local definitions are optional, but a writer makes them for all locations or for none.
  const bool mapped = std::ranges::any_of(definitions.ranks, [&](uint64_t location) {
    std::error_code ignored;
    return fs::exists(location_file(anchor, location, ".def"), ignored);
  });
  Index index{.locations = definitions.ranks, .starts = {0}};
  const std::vector<uint64_t> locations = locations_to_read(definitions);
  for (std::size_t first = 0; first < locations.size(); first += kLocationsPerReader) {
    const std::size_t end = std::min(first + kLocationsPerReader, locations.size());
    Archive archive(anchor, bookmark);
    for (std::size_t i = first; i < end; ++i) archive.select(locations[i]);
    for (std::size_t i = first; i < end; ++i) {
      const bool is_rank = i < definitions.ranks.size();
      Translator translator(conversion, is_rank ? static_cast<int>(i) : Translator::kNotARank);
      Listener listener{archive, bookmark, translator};
      archive.read_events(locations[i], mapped, definitions.locations.at(locations[i]).events, callbacks.get(),
                          &listener);
      translator.finish();
      if (is_rank) index.starts.push_back(spool.size());
    }
  }

  bookmark.open(anchor);
  index.communicators = conversion.communicators.all();
  conversion.ledger.close(index.communicators, options, index);
  const bool has_sizes =
      std::ranges::any_of(index.shapes, [](const Shape& shape) { return shape.collective != Collective::Barrier; });
  if (const std::string creator = whole.creator(); has_sizes && !creator.starts_with("Score-P")) {
    index.warnings.push_back(
        fmt::format("the trace's creator is {}, but the sizes of its collectives are read as Score-P counts them",
                    creator.empty() ? "not given" : quoted_text(creator)));
  }
  report(conversion.notes, locations.size() - definitions.ranks.size(), index);
  conversion.tree.choose_phases(options.phases, index);
  spool.finish(std::move(index));
}

}  // namespace

void convert(const fs::path& anchor, const Options& options, Spool& spool) {
  isolated([&](Bookmark& bookmark) { read_trace(anchor, options, spool, bookmark); });
}

}  // namespace stormglass::trace::otf2
