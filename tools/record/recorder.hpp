#pragma once

#include <mpi.h>

#include <cstdint>
#include <string_view>

#include "tools/record/clock.hpp"
#include "tools/record/line.hpp"
#include "tools/record/rank_file.hpp"

// The recorder defines the MPI functions that it models. Each calls PMPI first, and records only what succeeded.
// `stormglass_dispatch` lets one thread at a time into them, so their state needs no locks.

namespace stormglass::record {

struct Recorder {
  ComputeClock clock;
  RankFile file;

  /// Writes a line, after the compute time that led up to it.
  Slot write(std::string_view line, std::size_t width = 0);
};

Recorder& recorder();

/// Counts the current call as one that the trace leaves out.
void leave_out(std::string_view reason);
void count_unmodelled(std::string_view call, std::string_view reason);

/// The type of an empty buffer need not be valid.
std::int64_t bytes_of(std::int64_t count, MPI_Datatype type);

/// Runs `note` if a call succeeded, and passes its result on.
template <class Note>
int recorded(int result, Note note) {
  if (result == MPI_SUCCESS) note();
  return result;
}

}  // namespace stormglass::record
