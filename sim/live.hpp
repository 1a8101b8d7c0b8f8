#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/placement.hpp"
#include "sim/live_program.hpp"
#include "sim/result.hpp"

namespace stormglass {

/// Starting the ranks takes time in the square of their number: about ten seconds for this many.
inline constexpr int kLiveRankLimit = 4096;

/// Everything that a live run needs, already loaded.
struct LiveJob {
  const Machine& machine;
  const Placement& placement;
  const LiveProgram& program;
  std::uint64_t seed = 0;
  double compute_scale = 1;
  std::optional<FlopRate> measured_on;  ///< the rate of this host's cores
};

/// How a program ended.
struct LiveEnd {
  int status = 0;         ///< as a shell reports it
  std::string why;        ///< in words; empty if every rank returned 0
  bool complete = false;  ///< whether every rank ended, without which there is no outcome
  Outcome outcome;
};

struct LiveResult {
  int status = 0;
  std::string why;
  std::optional<Result> result;
};

/// Runs a program built with smpicc on the request's machine. It shares this process's standard streams.
/// Throws `InputError` and `DeadlockError`.
LiveResult run_live(const Request& request, const LiveProgram& program);

}  // namespace stormglass
