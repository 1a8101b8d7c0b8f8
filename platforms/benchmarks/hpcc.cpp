// The summary of HPC Challenge: its STREAM and its ping-pong. Its GB are 10^9 bytes.

#include <algorithm>

#include "platforms/benchmarks/reader.hpp"

namespace stormglass::benchmarks {
namespace {

constexpr Bytes kLatencyBytes = 8;
constexpr Bytes kBandwidthBytes = 2'000'000;
constexpr Bytes kGigabyte = 1'000'000'000;

void read_hpcc(const Section& section) {
  // What follows the summary is the next run's, if there is one.
  const auto end =
      std::ranges::find_if(section.lines(), [](const Line& line) { return line.text.starts_with("End of Summary"); });
  std::span<const Line> lines(section.lines().begin(), end);
  if (!lines.back().ended) {
    section.note(lines.back(), "this line is skipped: it may be cut short");
    lines = lines.first(lines.size() - 1);
  }
  const int ranks = section.count_after(lines, "CommWorldProcs");
  if (ranks == 0) return section.note(section.lines().front(), "this summary is skipped: it lacks CommWorldProcs");

  const int threads = std::max(section.count_after(lines, "STREAM_Threads"), 1);
  for (const std::string mode : {"Single", "Star"}) {
    Table table = {.title = "HPCC " + mode + "STREAM Triad",
                   .test = Test::Stream,
                   .ranks = mode == "Star" ? ranks : 1,
                   .job_ranks = ranks,
                   .pair_apart = true};
    table.working_set = section.number_after(lines, "STREAM_VectorSize").value_or(0) * kBytesPerElement;
    if (const auto rate = section.number_after(lines, mode + "STREAM_Triad")) table.rows = {{kGigabyte, 1 / *rate}};
    if (threads > 1) {
      section.note(lines.front(),
                   table.title + " is skipped: its ranks had several threads; run it with OMP_NUM_THREADS=1");
    } else {
      section.add(std::move(table));
    }
  }

  Table table = {.title = "HPCC ping-pong", .test = Test::PingPong, .ranks = 2, .job_ranks = ranks, .coarse = true};
  if (const auto latency = section.number_after(lines, "AvgPingPongLatency_usec"))
    table.rows.push_back({kLatencyBytes, *latency * kMicrosecond});
  if (const auto rate = section.number_after(lines, "AvgPingPongBandwidth_GBytes")) {
    table.rows.push_back({kBandwidthBytes, kBandwidthBytes / (*rate * kGigabyte)});
  }
  if (ranks > 1) section.add(std::move(table));
}

}  // namespace

Reader hpcc_reader() {
  return {[](std::string_view line) { return line.starts_with("Begin of Summary section"); }, read_hpcc};
}

}  // namespace stormglass::benchmarks
