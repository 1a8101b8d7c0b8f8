#include "tools/record/clock.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <utility>

#include "tools/record/protocol.hpp"

namespace stormglass::record {
namespace {

constexpr std::int64_t kShortestComputeNs = 100;
/// A shorter gap after a fruitless poll is the loop that waits, and its length says nothing about the program.
constexpr std::int64_t kSpinNs = 1000;

/// The ranks of a host each add their CPU mask to one file. Asking through MPI would hang if a rank had no recorder.
int open_host_file(const std::string& folder) {
  utsname host{};
  uname(&host);
  return open((folder + "/host-" + host.nodename).c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

bool oversubscribed(const std::string& folder) {
  const int file = open_host_file(folder);
  cpu_set_t all{};
  int ranks = 0;
  for (cpu_set_t one; read(file, &one, sizeof one) == sizeof one; ++ranks) CPU_OR(&all, &all, &one);
  close(file);
  return ranks > CPU_COUNT(&all);
}

}  // namespace

void ComputeClock::sign_in(const std::string& folder) {
  cpu_set_t mine{};
  if (sched_getaffinity(0, sizeof mine, &mine) != 0) return;
  const int file = open_host_file(folder);
  // A folder that cannot be written is reported when the rank makes its own file.
  [[maybe_unused]] const ssize_t written = write(file, &mine, sizeof mine);
  close(file);
}

void ComputeClock::start(const std::string& folder) {
  const char* variable = std::getenv(kClockVariable);
  const std::string_view choice = variable == nullptr ? "auto" : variable;
  cpu_time_ = choice == "auto" ? oversubscribed(folder) : choice == "cpu";
  std::array<std::int64_t, 101> gaps{};
  for (std::int64_t& gap : gaps) {
    leave_mpi();
    gap = now() - left_at();
  }
  std::ranges::sort(gaps);
  reading_cost_ = gaps[gaps.size() / 2];
}

void ComputeClock::enter_mpi() {
  const std::int64_t gap = now() - left_at() - reading_cost_;
  const std::int64_t least = std::exchange(polling_, false) ? kSpinNs : 0;
  if (left_at() != 0 && gap > least) total_ += gap;
}

void ComputeClock::leave_mpi() { left_at() = now(); }

std::int64_t ComputeClock::take() { return total_ < kShortestComputeNs ? 0 : std::exchange(total_, 0); }

std::int64_t ComputeClock::now() const {
  timespec time{};
  clock_gettime(cpu_time_ ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

std::int64_t& ComputeClock::left_at() {
  thread_local std::int64_t cpu_left_at = 0;
  return cpu_time_ ? cpu_left_at : wall_left_at_;
}

}  // namespace stormglass::record
