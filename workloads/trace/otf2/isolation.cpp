#include "workloads/trace/otf2/isolation.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <system_error>

#include "models/error.hpp"
#include "models/text/child_process.hpp"

namespace stormglass::trace::otf2 {
namespace {

constexpr int kPatienceSeconds = 3;

struct Shared {
  Bookmark bookmark;
  bool done = false;
  std::array<char, 16384> error{};
};

template <std::size_t Size>
void store(const std::string& text, std::array<char, Size>& to) {
  to.at(text.copy(to.data(), Size - 1)) = '\0';
}

void set_timer(int seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

[[noreturn]] void run_child(const std::function<void(Bookmark&)>& read, Shared& shared) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGPROF}) std::signal(number, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  try {
    read(shared.bookmark);
    shared.done = true;
  } catch (const ValueError& error) {
    store(error.at(shared.bookmark.place()).what(), shared.error);
  } catch (const InputError& error) {
    store(error.what(), shared.error);
  } catch (const std::exception& error) {
    store(shared.bookmark.place() + ": cannot be read: " + error.what(), shared.error);
  }
  _exit(0);
}

}  // namespace

std::string place_of(const std::string& file, std::uint64_t event) {
  return event == 0 ? file : file + ", event " + std::to_string(event);
}

void Bookmark::open(const std::string& file) {
  store(file, file_);
  event_ = 0;
}

Watchdog::Watchdog() { set_timer(kPatienceSeconds); }
Watchdog::~Watchdog() { set_timer(0); }

void isolated(const std::function<void(Bookmark&)>& read) {
  void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  const auto unmap = [](Shared* mapped) { munmap(mapped, sizeof(Shared)); };
  const std::unique_ptr<Shared, decltype(unmap)> shared(new (memory) Shared, unmap);

  const pid_t child = fork_tied();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) run_child(read, *shared);
  const int status = wait_for_child(child);
  if (shared->done) return;
  if (shared->error.front() != '\0') throw InputError(shared->error.data());
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    throw InputError(shared->bookmark.place(), "the process that read it was killed", "check that memory is free");
  }
  throw InputError(shared->bookmark.place(), "is damaged: the OTF2 library cannot read on", kCopyAgain);
}

}  // namespace stormglass::trace::otf2
