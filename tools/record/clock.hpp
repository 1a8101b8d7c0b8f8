#pragma once

#include <cstdint>
#include <string>

namespace stormglass::record {

/// Measures the time that a rank spends outside MPI and the recorder.
class ComputeClock {
 public:
  /// Call before MPI_Init, so that every rank of the host has signed in by the time that it returns.
  static void sign_in(const std::string& folder);
  /// Chooses the clock, and measures what reading it costs.
  void start(const std::string& folder);

  void enter_mpi();
  void leave_mpi();
  /// Marks this call as a test or probe that found nothing.
  void polled() { polling_ = true; }
  /// The nanoseconds since they were last taken, or 0 while they are too few for a line.
  std::int64_t take();

  [[nodiscard]] const char* name() const { return cpu_time_ ? "cpu" : "wall"; }

 private:
  [[nodiscard]] std::int64_t now() const;
  std::int64_t& left_at();

  bool cpu_time_ = false;
  bool polling_ = false;
  std::int64_t wall_left_at_ = 0;
  std::int64_t reading_cost_ = 0;
  std::int64_t total_ = 0;
};

}  // namespace stormglass::record
