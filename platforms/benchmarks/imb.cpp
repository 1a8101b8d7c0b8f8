// The Intel MPI Benchmarks. Only their times are read, since versions differ on what a megabyte is.

#include <algorithm>

#include "models/text/words.hpp"
#include "platforms/benchmarks/reader.hpp"

namespace stormglass::benchmarks {
namespace {

bool is_heading(std::string_view line) {
  return line.starts_with('#') && trimmed(line.substr(1)).starts_with("Benchmarking");
}

std::optional<Table> table_named(const std::string& name) {
  if (name == "pingpong") return Table{.test = Test::PingPong};
  if (name == "sendrecv") return Table{.test = Test::Ring};
  // In the other three, members cannot know each other's sizes, so a library has one algorithm for all.
  const auto* found = std::ranges::find(kCollectiveNames, name);
  if (found == kCollectiveNames.end() || name == "gatherv" || name == "scatterv" || name == "alltoallv")
    return std::nullopt;
  return Table{.test = Test::Collective, .collective = static_cast<Collective>(found - kCollectiveNames.begin())};
}

void read_imb(const Section& section) {
  const Line& heading = section.lines().front();
  const std::string_view name = words_of(heading.text).back();
  std::optional<Table> table = table_named(lower_case(name));
  if (!table) return section.note(heading, quoted_text(name) + " is skipped: calibrate has no use for this test");
  table->title = "IMB " + std::string(name);
  table->ranks = table->job_ranks = section.count_after(section.lines(), "#processes");
  for (const Line& line : section.lines()) {
    if (line.text.find("additional process") != std::string_view::npos) {
      table->job_ranks = table->ranks + section.count_after({&line, 1}, "(");
    }
    if (line.text.find("#repetitions") == std::string_view::npos) continue;
    const std::vector<std::string_view> columns = words_of(line.text);
    auto time = std::ranges::find(columns, "t_avg[usec]");
    table->mean = time != columns.end();
    if (!table->mean) time = std::ranges::find(columns, "t[usec]");
    if (time == columns.end()) break;
    table->rows = section.column(static_cast<std::size_t>(time - columns.begin()), columns.front() == "#bytes");
    break;
  }
  for (Row& row : table->rows) row.seconds *= kMicrosecond;
  section.add(std::move(*table));
}

}  // namespace

Reader imb_reader() { return {is_heading, read_imb}; }

}  // namespace stormglass::benchmarks
