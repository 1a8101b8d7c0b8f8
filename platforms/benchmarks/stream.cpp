// McCalpin's STREAM, with threads or MPI. Its MB are 10^6 bytes.

#include <algorithm>

#include "platforms/benchmarks/reader.hpp"

namespace stormglass::benchmarks {
namespace {

constexpr Bytes kMegabyte = 1'000'000;
constexpr std::size_t kReportLines = 60;

/// The first line of its report has changed with the versions, and users cut it off, so the table's head is the mark.
/// HPCC prints a like table in GB/s.
bool is_head(std::string_view line) {
  return line.starts_with("Function") && line.find("MB/s") != std::string_view::npos;
}

void read_stream(const Section& section) {
  std::span<const Line> above = section.before().last(std::min(kReportLines, section.before().size()));
  for (std::size_t i = above.size(); i-- > 0;) {
    if (!is_head(above[i].text)) continue;
    above = above.subspan(i);
    break;
  }
  int threads = section.count_after(above, "Number of Threads counted");
  if (threads == 0) threads = section.count_after(above, "Number of Threads requested");
  const double cores =
      std::max(threads, 1) * static_cast<double>(std::max(section.count_after(above, "Data is distributed across"), 1));
  Table table = {.title = "STREAM Triad",
                 .test = Test::Stream,
                 .ranks = static_cast<int>(std::min<double>(cores, kRankLimit)),
                 .one_node = true};
  table.job_ranks = table.ranks;
  const double elements = section.number_after(above, "Total Aggregate Array size")
                              .value_or(section.number_after(above, "Array size").value_or(0));
  table.working_set = elements * kBytesPerElement / cores;
  const auto triad =
      std::ranges::find_if(section.lines(), [](const Line& line) { return line.text.starts_with("Triad"); });
  // The rate is whole if a time follows it.
  if (triad != section.lines().end() && (triad->ended || words_of(triad->text).size() > 2)) {
    if (const auto rate = section.number_after({triad, 1}, "Triad"))
      table.rows = {{kMegabyte * 1000, 1000 * cores / *rate}};
  }
  section.add(std::move(table));
}

}  // namespace

Reader stream_reader() { return {is_head, read_stream}; }

}  // namespace stormglass::benchmarks
