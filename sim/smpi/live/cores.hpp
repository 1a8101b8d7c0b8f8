#pragma once

#include <vector>

#include "models/noise.hpp"
#include "sim/live.hpp"

namespace stormglass::live {

/// SimGrid takes two dates that are closer than this, in seconds, as one.
inline constexpr double kInstant = 1e-11;

/// Shorter compute between two calls, in seconds, is dropped: it is mostly the cost of switching ranks.
inline constexpr double kShortestCompute = 1e-6;

double now();

/// What one rank's core is doing, and has done. Times are seconds on SimGrid's clock.
struct Core {
  Breakdown spent = {};        ///< without point-to-point time, which is whatever is left
  const char* call = nullptr;  ///< the blocking call that it is in, where that is known
  bool initialized = false;    ///< whether the program has called MPI_Init
  bool in_collective = false;
  bool synchronous = false;  ///< in MPI_Ssend or MPI_Issend
  bool unmeasured = false;   ///< in code of ours, which is not the program's compute
  bool free = false;         ///< sending messages that the real machine would not
  double busy_until = 0;     ///< the end of its latest work
  double polled = 0;         ///< since its latest message, less its compute
  double ended = -1;
  /// This host's wall clock when the rank last left a call of calls.cpp, and in such a call, the time since.
  double left_call = 0;
  double away = kUnlimited;

  double& in(Activity activity) { return spent[static_cast<std::size_t>(activity)]; }
};

/// The ranks' cores. Whatever takes time here is called by the rank's own actor, and sleeps.
class Cores {
 public:
  explicit Cores(const LiveJob& job);

  Core& operator[](int rank) { return cores_[rank]; }
  [[nodiscard]] const std::vector<Core>& all() const { return cores_; }

  /// Keeps the core busy, and lets noise stretch that.
  void work(int rank, double seconds);
  void compute(int rank, double seconds);
  /// What one reading of this host's CPU clock adds to a measurement.
  [[nodiscard]] double clock_cost() const { return clock_cost_; }
  /// Compute for which this host's CPU clock ran this long.
  void compute_measured(int rank, double seconds);
  void sleep(int rank, double seconds);
  /// The cost of a call that found nothing, which grows as a loop goes on so that a long wait takes few calls.
  double poll(int rank);
  /// Something happened at `date` that may end a polling loop.
  void note_progress(double date) { progress_ = std::max(progress_, date); }
  [[nodiscard]] double last_progress() const { return progress_; }

  /// The mean over ranks, of a run that ended at `end`.
  [[nodiscard]] Breakdown breakdown(double end) const;

 private:
  const LiveJob& job_;
  Noise noise_;
  std::vector<Core> cores_;
  double clock_cost_;
  double progress_ = 0;
};

}  // namespace stormglass::live
