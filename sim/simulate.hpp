#pragma once

#include <functional>

#include "models/machine.hpp"
#include "models/placement.hpp"
#include "sim/result.hpp"
#include "workloads/workload.hpp"

namespace stormglass {

class Timeline;

struct Progress {
  double fraction = 0;
  double simulated_s = 0;
  std::int64_t messages = 0;
};

/// Called many times a second during a run. With the SMPI engine the call comes from a child process.
using ProgressHandler = std::function<void(const Progress&)>;

/// `auto` picks SMPI up to this many ranks, and the flow engine above. At twice as many an all-to-all can keep
/// SMPI busy for longer than a user will wait.
inline constexpr int kAutoSmpiRankLimit = 32;

/// Everything that one run needs, already loaded.
struct Job {
  const Machine& machine;
  const Placement& placement;
  Workload& workload;
  std::uint64_t seed = 0;
  bool exact = false;
  ProgressHandler progress;
  bool details = false;
  Timeline* timeline = nullptr;
};

/// Runs a job on `Engine::Smpi` or `Engine::Flow`. Throws `InputError` and `DeadlockError`.
Outcome run_engine(Engine engine, const Job& job);

/// Loads what the request names, places the ranks and runs them. It may be called any number of times.
Result simulate(const Request& request, const ProgressHandler& progress = {});

}  // namespace stormglass
