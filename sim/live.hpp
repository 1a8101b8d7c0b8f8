#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/placement.hpp"
#include "sim/live_program.hpp"
#include "sim/result.hpp"

namespace stormglass {

/// Each rank takes seven memory mappings, for its stack and its copy of the program, and Linux allows 65,530.
inline constexpr int kLiveRankLimit = 8192;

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
