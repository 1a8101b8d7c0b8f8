#include "platforms/benchmarks/benchmark.hpp"

#include <cmath>
#include <cstdlib>

#include "tests/fuzz/target.hpp"

using namespace stormglass;

void read_fuzzed(std::string_view input) {
  for (const benchmarks::Table& table : benchmarks::read_output({"out.txt", std::string(input)}).tables) {
    if (table.rows.empty() || table.ranks < 0 || table.job_ranks < 0 || table.nodes < 0) std::abort();
    if (table.window < 0 || !std::isfinite(table.working_set) || table.working_set < 0) std::abort();
    Bytes before = -1;
    for (const benchmarks::Row& row : table.rows) {
      if (row.bytes <= before || !std::isfinite(row.seconds) || row.seconds <= 0) std::abort();
      before = row.bytes;
    }
  }
}
