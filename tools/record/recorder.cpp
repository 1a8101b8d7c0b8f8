// The life of a rank's recording, and the gate through which every call passes.

#include "tools/record/recorder.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

#include "tools/record/communicators.hpp"
#include "tools/record/entry.hpp"
#include "tools/record/requests.hpp"

namespace stormglass::record {
namespace {

struct Unmodelled {
  std::mutex lock;
  std::map<std::string, std::int64_t> counts;
};

// Never destroyed, like the recorder: a program may call MPI_Finalize from its own destructors.
Unmodelled& unmodelled = *new Unmodelled;

std::atomic<bool> recording = false;
std::atomic<bool> occupied = false;    ///< a thread is in a recorded call
std::atomic<bool> overlapped = false;  ///< another has come in meanwhile, so requests may have ended unseen
thread_local const Entry* current = nullptr;

Function look_up(Entry& entry) {
  static void* const self = dlopen(kRecorderLibrary, RTLD_LAZY | RTLD_NOLOAD);
  void* real = dlsym(self, entry.profiling_name);
  if (real == nullptr) {
    report_problem(text_of("this MPI lacks ", entry.name(), "; build stormglass for the program's MPI").c_str());
    _exit(2);
  }
  // Where the recorder has no such function, the search goes on to MPI's.
  void* wrapper = dlsym(self, entry.name());
  Dl_info found{};
  Dl_info here{};
  if (dladdr(wrapper, &found) != 0 && dladdr(&recording, &here) != 0 && found.dli_fbase == here.dli_fbase) {
    entry.wrapper = reinterpret_cast<Function>(wrapper);
  }
  return entry.real = reinterpret_cast<Function>(real);
}

/// Marks a thread as inside MPI. An error handler may leave it by an exception.
class Visit {
 public:
  Visit(const Entry& entry, bool timed) : timed_(timed) {
    if (timed_) recorder().clock.enter_mpi();
    current = &entry;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    current = nullptr;
    if (!timed_) return;
    recorder().clock.leave_mpi();
    occupied.store(false, std::memory_order_release);
  }

 private:
  bool timed_;
};

void begin(const std::string& folder) {
  MPI_Comm parent = MPI_COMM_NULL;
  PMPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) return;  // Its parents count the spawn.
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Recorder& state = recorder();
  if (!state.file.create(text_of(folder, '/', rank))) {
    const std::string problem =
        errno == EEXIST ? "the command started more than one MPI job; record each by itself, and use the launcher of "
                          "the program's own MPI, since another starts every rank as a job"
                        : text_of("rank ", rank, " cannot write in ", folder, ": ", std::strerror(errno),
                                  "; put the output in a folder that all hosts share");
    return report_problem(problem.c_str());
  }
  start_communicators();
  state.clock.start(folder);
  state.file.append(text_of(ranks, ' ', state.clock.name()));
  state.file.flush();
  recording = true;
  state.clock.leave_mpi();
}

template <class Init>
int initialize(Init init) {
  const char* variable = std::getenv(kFolderVariable);
  if (variable == nullptr) return init();
  const std::string folder = variable;
  ComputeClock::sign_in(folder);
  return recorded(init(), [&] { begin(folder); });
}

void finish() {
  recording = false;
  const std::scoped_lock hold(unmodelled.lock);
  for (const auto& [call, count] : unmodelled.counts) recorder().write(text_of("unmodelled ", call, ' ', count));
  recorder().write("end");
  recorder().file.close();
}

}  // namespace

Recorder& recorder() {
  static Recorder& state = *new Recorder;
  return state;
}

Slot Recorder::write(std::string_view line, std::size_t width) {
  if (const std::int64_t nanoseconds = clock.take(); nanoseconds > 0) {
    file.append(text_of("compute ", nanoseconds, "e-9"));
  }
  return file.append(line, width);
}

void count_unmodelled(std::string_view call, std::string_view reason) {
  const std::scoped_lock hold(unmodelled.lock);
  ++unmodelled.counts[reason.empty() ? text_of(call) : text_of(call, '(', reason, ')')];
}

void leave_out(std::string_view reason) { count_unmodelled(current->name(), reason); }

std::int64_t bytes_of(std::int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) PMPI_Type_size_x(type, &size);
  return count * size;
}

extern "C" int stormglass_dispatch(Entry& entry, bool profiling, const Arguments& arguments) {
  Function real = entry.real;
  if (real == nullptr) real = look_up(entry);
  const Function wrapper = entry.wrapper;
  if (current != nullptr) {
    // The recorder and MPI itself use the PMPI names, so an MPI name here comes from a callback of the program's.
    if (!profiling && recording && current->wrapper != nullptr) count_unmodelled(entry.name(), "callback");
    return std::apply(real, arguments);
  }
  if (!recording) {
    const Visit visit(entry, false);
    return std::apply(std::string_view(entry.name()).starts_with("MPI_Init") ? wrapper : real, arguments);
  }
  if (occupied.exchange(true, std::memory_order_acquire)) {
    const Visit visit(entry, false);
    overlapped = true;
    leave_out("threads");
    return std::apply(real, arguments);
  }
  const Visit visit(entry, true);
  const int result = std::apply(wrapper == nullptr ? real : wrapper, arguments);
  if (wrapper == nullptr || result != MPI_SUCCESS) leave_out(wrapper == nullptr ? "" : "failed");
  return result;
}

extern "C" {

int MPI_Init(int* argc, char*** argv) {
  return initialize([&] { return PMPI_Init(argc, argv); });
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return initialize([&] { return PMPI_Init_thread(argc, argv, required, provided); });
}

int MPI_Finalize() {
  if (!overlapped) requests().abandon_all();
  return recorded(PMPI_Finalize(), finish);
}

// Some tools take a name after the level, but nothing says whether a caller passed one.
int MPI_Pcontrol(const int level, ...) {
  recorder().write(level > 0 ? text_of("phase level-", level) : "phase");
  return MPI_SUCCESS;
}

}  // extern "C"

}  // namespace stormglass::record
