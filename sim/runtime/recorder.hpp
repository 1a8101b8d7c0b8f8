#pragma once

#include <memory>
#include <optional>

#include "sim/runtime/details.hpp"
#include "sim/runtime/pool.hpp"

namespace stormglass {

struct Transfer;

/// Hears what a run does, for `--details` and `--timeline`. It changes nothing in the run.
class Recorder {
 public:
  /// Null for a job that asks for neither.
  static std::unique_ptr<Recorder> of(const Job& job);
  explicit Recorder(const Job& job);

  /// Each rank's calls come in the order of time, and leave no gap.
  [[gnu::noinline]] void spend(int rank, int phase, Activity activity, Time from, Time until);
  /// Once for each message, when it leaves its core.
  [[gnu::noinline]] void launch(Id id, const Transfer& transfer, Time time);
  /// Only the first call after a launch counts.
  [[gnu::noinline]] void arrive(Id id, Time time);
  void conclude(Time end, const Resources& resources, Outcome& outcome);

 private:
  std::optional<Details> details_;
  Timeline* timeline_;
};

}  // namespace stormglass
