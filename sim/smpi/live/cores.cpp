#include "sim/smpi/live/cores.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>

namespace stormglass::live {
namespace {

/// The n-th poll in a row costs n of these. A wait of T then takes sqrt(2 T / step) calls, and ends at most
/// sqrt(2 T step) late: 14 ns for a microsecond, and 14 us for a second.
constexpr double kPollStep = 1e-10;

double measure_clock_cost() {
  const auto read = [] {
    timespec time = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  std::array<double, 101> costs = {};
  for (double& cost : costs) {
    const auto start = read();
    cost = to_seconds(read() - start);
  }
  std::ranges::sort(costs);
  return costs[costs.size() / 2];
}

}  // namespace

double now() { return simgrid::s4u::Engine::get_clock(); }

Cores::Cores(const LiveJob& job)
    : job_(job),
      noise_(job.machine.noise, job.seed),
      cores_(job.placement.seats.size()),
      clock_cost_(measure_clock_cost()) {}

void Cores::work(int rank, double seconds) {
  Core& core = cores_[rank];
  double noise = 0;
  if (!noise_.silent() && now() + seconds < to_seconds(kTimeLimit) * (1 - kNoiseShareLimit)) {
    const Time start = from_seconds(now());
    const Time length = from_seconds(seconds);
    const Time end = noise_.finish(job_.placement.node_of(rank).number, job_.placement.seats[rank].core, start, length);
    noise = to_seconds(end - start - length);
  }
  core.in(Activity::Noise) += noise;
  core.busy_until = now() + seconds + noise;
  if (seconds + noise >= kInstant) simgrid::s4u::this_actor::sleep_for(seconds + noise);
}

void Cores::compute(int rank, double seconds) {
  Core& core = cores_[rank];
  core.in(Activity::Compute) += seconds;
  core.polled = std::max(core.polled - seconds, 0.0);
  if (core.polled == 0) note_progress(now() + seconds);
  work(rank, seconds);
}

void Cores::compute_measured(int rank, double seconds) {
  Core& core = cores_[rank];
  if (core.unmeasured) return;
  // The CPU clock is a system call, whose cost varies by more than a fast network's latency. The wall clock is
  // cheap, but runs on while the host does other work. Each is too much, so the smaller is nearer.
  seconds = std::min(seconds - clock_cost_, core.away);
  if (core.away < kUnlimited) core.away = 0;
  if (seconds < kShortestCompute) return;
  if (job_.measured_on)
    seconds *= job_.measured_on->flops_per_s / job_.placement.node_of(rank).type->core_flops.flops_per_s;
  compute(rank, seconds * job_.compute_scale);
}

void Cores::sleep(int rank, double seconds) {
  Core& core = cores_[rank];
  core.in(Activity::Compute) += seconds;
  core.busy_until = now() + seconds;
  note_progress(core.busy_until);
  if (seconds > 0) simgrid::s4u::this_actor::sleep_for(seconds);
}

double Cores::poll(int rank) {
  Core& core = cores_[rank];
  const double cost = kPollStep + std::sqrt(2 * core.polled * kPollStep);
  core.polled += cost;
  core.busy_until = now() + cost;
  simgrid::s4u::this_actor::sleep_for(cost);
  return cost;
}

Breakdown Cores::breakdown(double end) const {
  Breakdown mean = {};
  for (Core core : cores_) {
    core.in(Activity::PointToPoint) = std::max(core.ended - std::reduce(core.spent.begin(), core.spent.end()), 0.0);
    if (core.in(Activity::PointToPoint) < kInstant) core.in(Activity::PointToPoint) = 0;
    core.in(Activity::Idle) = end - core.ended;
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += core.spent[i] / static_cast<double>(cores_.size());
  }
  return mean;
}

}  // namespace stormglass::live
