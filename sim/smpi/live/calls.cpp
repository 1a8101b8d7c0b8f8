// The calls that a program finds here before SimGrid's. All others go straight to SMPI.

#include <dlfcn.h>
#include <fmt/format.h>
#include <smpi/smpi.h>
#include <sys/time.h>

#include <chrono>
#include <ctime>

#include "sim/smpi/live/node_team.hpp"
#include "sim/smpi/live/session.hpp"

namespace stormglass::live {
namespace {

/// Readings of the clock that cost more than this come in a loop, which is a program's way to keep busy.
constexpr double kLoneReading = 1e-9;

bool mpi_is_running() {
  int finalized = 0;
  PMPI_Finalized(&finalized);
  return Session::core().initialized && finalized == 0;
}

/// The span of one of the program's calls, which bounds the compute before it by the wall clock.
class Visit {
 public:
  Visit() : entered_(wall_clock()), core_(Session::core()), outermost_(core_.away == kUnlimited) {
    if (outermost_) core_.away = entered_ - core_.left_call;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    if (!outermost_) return;
    core_.away = kUnlimited;
    core_.left_call = wall_clock();
  }

 private:
  static double wall_clock() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  double entered_;
  Core& core_;
  bool outermost_;
};

/// Charges the compute so far, and measures none until it ends: the host's clock also runs while other ranks do.
class Unmeasured {
 public:
  Unmeasured() : timed_(!Session::core().unmeasured && mpi_is_running()) {
    if (!timed_) return;
    smpi_bench_end();
    Session::core().unmeasured = true;
    smpi_bench_begin();
  }
  Unmeasured(const Unmeasured&) = delete;
  Unmeasured& operator=(const Unmeasured&) = delete;
  ~Unmeasured() {
    if (!timed_) return;
    Session::core().unmeasured = false;
    smpi_bench_begin();
  }

 private:
  Visit visit_;
  bool timed_;
};

/// Says where the rank waits, should it never return.
template <class Call>
int blocking(const char* name, Call call) {
  const Visit visit;
  Core& core = Session::core();
  core.call = name;
  const int status = call();
  core.call = nullptr;
  return status;
}

template <class Call>
int synchronous(const char* name, Call call) {
  Session::core().synchronous = true;
  const int status = blocking(name, call);
  Session::core().synchronous = false;
  return status;
}

template <class Call>
int collective(const char* name, Call call) {
  const Unmeasured unmeasured;
  Core& core = Session::core();
  const auto waited = [&] { return now() - core.in(Activity::Compute)-core.in(Activity::Noise); };
  const double before = waited();
  core.in_collective = true;
  const int status = blocking(name, call);
  core.in_collective = false;
  core.in(Activity::Collective) += waited() - before;
  return status;
}

/// A call that finds nothing must take some time, or its loop would never end.
void found_nothing(const char* name) {
  const Unmeasured unmeasured;
  blocking(name, [] {
    Session::get().cores().poll(Session::rank());
    Session::get().check_polling();
    return 0;
  });
}

template <class Call>
int polled(const char* name, const int* found, Call call) {
  const Visit visit;
  const int status = call();
  if (status == MPI_SUCCESS && *found == 0) found_nothing(name);
  return status;
}

void read_clock() {
  const Unmeasured unmeasured;
  Cores& cores = Session::get().cores();
  const double cost = cores.poll(Session::rank());
  if (cost > kLoneReading) Session::core().in(Activity::Compute) += cost;
  // A loop that watches the clock may give up by itself.
  cores.note_progress(now());
}

int sleep_for(double seconds) {
  const Unmeasured unmeasured;
  Session::get().cores().sleep(Session::rank(), seconds);
  return 0;
}

}  // namespace
}  // namespace stormglass::live

using namespace stormglass::live;
using Type = MPI_Datatype;

// NOLINTBEGIN(cppcoreguidelines-macro-usage,bugprone-macro-parentheses,readability-*,bugprone-reserved-identifier)
/// SimGrid's function of that name. Unlike its PMPI twin, it calls the error handler.
#define SIMGRID(name)                                                                         \
  ([] {                                                                                       \
    static auto* const function = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
    return function;                                                                          \
  }())
#define WRAP(how, name, parameters, arguments)                  \
  int name parameters {                                         \
    return how(#name, [&] { return SIMGRID(name) arguments; }); \
  }
#define POLL(name, parameters, arguments)                                 \
  int name parameters {                                                   \
    return polled(#name, found, [&] { return SIMGRID(name) arguments; }); \
  }

extern "C" {

// clang-format off
WRAP(blocking, MPI_Send, (const void* a, int n, Type t, int to, int tag, MPI_Comm c), (a, n, t, to, tag, c))
WRAP(blocking, MPI_Recv, (void* a, int n, Type t, int from, int tag, MPI_Comm c, MPI_Status* s),
     (a, n, t, from, tag, c, s))
WRAP(blocking, MPI_Sendrecv,
     (const void* a, int n, Type t, int to, int tag, void* b, int m, Type u, int from, int want, MPI_Comm c,
      MPI_Status* s), (a, n, t, to, tag, b, m, u, from, want, c, s))
WRAP(blocking, MPI_Rsend, (const void* a, int n, Type t, int to, int tag, MPI_Comm c), (a, n, t, to, tag, c))
WRAP(blocking, MPI_Isend, (const void* a, int n, Type t, int to, int tag, MPI_Comm c, MPI_Request* r),
     (a, n, t, to, tag, c, r))
WRAP(blocking, MPI_Irecv, (void* a, int n, Type t, int from, int tag, MPI_Comm c, MPI_Request* r),
     (a, n, t, from, tag, c, r))
WRAP(blocking, MPI_Start, (MPI_Request* r), (r))
WRAP(blocking, MPI_Startall, (int n, MPI_Request* r), (n, r))
WRAP(blocking, MPI_Win_fence, (int hints, MPI_Win w), (hints, w))
WRAP(blocking, MPI_Waitsome, (int n, MPI_Request* r, int* m, int* is, MPI_Status* s), (n, r, m, is, s))
WRAP(blocking, MPI_Wait, (MPI_Request* r, MPI_Status* s), (r, s))
WRAP(blocking, MPI_Waitall, (int n, MPI_Request* r, MPI_Status* s), (n, r, s))
WRAP(blocking, MPI_Waitany, (int n, MPI_Request* r, int* i, MPI_Status* s), (n, r, i, s))
WRAP(synchronous, MPI_Ssend, (const void* a, int n, Type t, int to, int tag, MPI_Comm c), (a, n, t, to, tag, c))
WRAP(synchronous, MPI_Issend, (const void* a, int n, Type t, int to, int tag, MPI_Comm c, MPI_Request* r),
     (a, n, t, to, tag, c, r))

WRAP(collective, MPI_Barrier, (MPI_Comm c), (c))
WRAP(collective, MPI_Bcast, (void* a, int n, Type t, int root, MPI_Comm c), (a, n, t, root, c))
WRAP(collective, MPI_Reduce, (const void* a, void* b, int n, Type t, MPI_Op op, int root, MPI_Comm c),
     (a, b, n, t, op, root, c))
WRAP(collective, MPI_Allreduce, (const void* a, void* b, int n, Type t, MPI_Op op, MPI_Comm c), (a, b, n, t, op, c))
WRAP(collective, MPI_Scan, (const void* a, void* b, int n, Type t, MPI_Op op, MPI_Comm c), (a, b, n, t, op, c))
WRAP(collective, MPI_Exscan, (const void* a, void* b, int n, Type t, MPI_Op op, MPI_Comm c), (a, b, n, t, op, c))
WRAP(collective, MPI_Reduce_scatter, (const void* a, void* b, const int* ns, Type t, MPI_Op op, MPI_Comm c),
     (a, b, ns, t, op, c))
WRAP(collective, MPI_Reduce_scatter_block, (const void* a, void* b, int n, Type t, MPI_Op op, MPI_Comm c),
     (a, b, n, t, op, c))
WRAP(collective, MPI_Gather, (const void* a, int n, Type t, void* b, int m, Type u, int root, MPI_Comm c),
     (a, n, t, b, m, u, root, c))
WRAP(collective, MPI_Gatherv,
     (const void* a, int n, Type t, void* b, const int* ms, const int* at, Type u, int root, MPI_Comm c),
     (a, n, t, b, ms, at, u, root, c))
WRAP(collective, MPI_Scatter, (const void* a, int n, Type t, void* b, int m, Type u, int root, MPI_Comm c),
     (a, n, t, b, m, u, root, c))
WRAP(collective, MPI_Scatterv,
     (const void* a, const int* ns, const int* at, Type t, void* b, int m, Type u, int root, MPI_Comm c),
     (a, ns, at, t, b, m, u, root, c))
WRAP(collective, MPI_Allgather, (const void* a, int n, Type t, void* b, int m, Type u, MPI_Comm c),
     (a, n, t, b, m, u, c))
WRAP(collective, MPI_Allgatherv,
     (const void* a, int n, Type t, void* b, const int* ms, const int* at, Type u, MPI_Comm c),
     (a, n, t, b, ms, at, u, c))
WRAP(collective, MPI_Alltoall, (const void* a, int n, Type t, void* b, int m, Type u, MPI_Comm c),
     (a, n, t, b, m, u, c))
WRAP(collective, MPI_Alltoallv,
     (const void* a, const int* ns, const int* from, Type t, void* b, const int* ms, const int* at, Type u, MPI_Comm c),
     (a, ns, from, t, b, ms, at, u, c))
WRAP(collective, MPI_Comm_split, (MPI_Comm c, int color, int key, MPI_Comm* part), (c, color, key, part))

POLL(MPI_Test, (MPI_Request* r, int* found, MPI_Status* s), (r, found, s))
POLL(MPI_Testall, (int n, MPI_Request* r, int* found, MPI_Status* s), (n, r, found, s))
POLL(MPI_Testany, (int n, MPI_Request* r, int* i, int* found, MPI_Status* s), (n, r, i, found, s))
POLL(MPI_Testsome, (int n, MPI_Request* r, int* found, int* is, MPI_Status* s), (n, r, found, is, s))
POLL(MPI_Request_get_status, (MPI_Request r, int* found, MPI_Status* s), (r, found, s))
POLL(MPI_Iprobe, (int from, int tag, MPI_Comm c, int* found, MPI_Status* s), (from, tag, c, found, s))
// clang-format on

// SMPI is running before the program starts.

int MPI_Init(int* /*argc*/, char*** /*argv*/) {
  const Visit visit;
  Session::core().initialized = true;
  Session::core().unmeasured = false;
  smpi_bench_begin();
  return MPI_SUCCESS;
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  if (provided != nullptr) *provided = std::min<int>(required, MPI_THREAD_FUNNELED);
  return MPI_Init(argc, argv);
}

int MPI_Initialized(int* flag) {
  *flag = static_cast<int>(Session::core().initialized);
  return MPI_SUCCESS;
}

// A program that marks its phases for `record` runs live too.
int MPI_Pcontrol(const int /*level*/, ...) { return MPI_SUCCESS; }

int MPI_Probe(int from, int tag, MPI_Comm communicator, MPI_Status* status) {
  const Unmeasured unmeasured;
  for (int found = 0;; found_nothing("MPI_Probe")) {
    const int error = SIMGRID(MPI_Iprobe)(from, tag, communicator, &found, status);
    if (error != MPI_SUCCESS || found != 0) return error;
  }
}

int MPI_Comm_free(MPI_Comm* communicator) {
  const Unmeasured unmeasured;
  if (communicator != nullptr) NodeTeam::forget(*communicator);
  return SIMGRID(MPI_Comm_free)(communicator);
}

int MPI_Comm_disconnect(MPI_Comm* communicator) { return MPI_Comm_free(communicator); }

// SMPI would take each rank's host for a node.

int MPI_Comm_split_type(MPI_Comm communicator, int kind, int key, MPI_Info /*info*/, MPI_Comm* part) {
  const int node = Session::get().job().placement.seats[Session::rank()].node;
  return MPI_Comm_split(communicator, kind == MPI_COMM_TYPE_SHARED ? node : MPI_UNDEFINED, key, part);
}

int MPI_Get_processor_name(char* name, int* length) {
  char* end = fmt::format_to(name, "node{}", Session::get().job().placement.node_of(Session::rank()).number);
  *end = '\0';
  *length = static_cast<int>(end - name);
  return MPI_SUCCESS;
}

int MPI_File_open(MPI_Comm /*communicator*/, const char* /*name*/, int /*mode*/, MPI_Info /*info*/,
                  MPI_File* /*file*/) {
  Session::get().refuse("calls MPI_File_open, and SMPI's MPI-IO neither reads nor writes real files",
                        "turn the program's MPI-IO off; plain reads and writes work");
}

// Clocks and sleeps. smpicc renames those of the C library.

double MPI_Wtime() {
  const Visit visit;
  read_clock();
  return now();
}

int smpi_gettimeofday(timeval* time, struct timezone* zone) {
  const Visit visit;
  read_clock();
  return SIMGRID(smpi_gettimeofday)(time, zone);
}

int smpi_clock_gettime(clockid_t clock, timespec* time) {
  const Visit visit;
  read_clock();
  return SIMGRID(smpi_clock_gettime)(clock, time);
}

unsigned smpi_sleep(unsigned seconds) { return sleep_for(seconds); }
int smpi_usleep(useconds_t microseconds) { return sleep_for(microseconds * 1e-6); }
int smpi_nanosleep(const timespec* time, timespec* /*left*/) {
  return sleep_for(static_cast<double>(time->tv_sec) + static_cast<double>(time->tv_nsec) * 1e-9);
}

// The ways to end. SMPI drops MPI_Abort's code, and runs no exit handlers.

int MPI_Abort(MPI_Comm /*communicator*/, int code) { Session::get().abort(code); }

void smpi_exit(int status) { Session::get().exit(status); }

int __cxa_atexit(void (*handler)(void*), void* argument, void* library) {
  Session::get().at_exit([=] { handler(argument); }, library);
  return 0;
}
}
// NOLINTEND(cppcoreguidelines-macro-usage,bugprone-macro-parentheses,readability-*,bugprone-reserved-identifier)
