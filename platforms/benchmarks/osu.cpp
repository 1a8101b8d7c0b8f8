// The OSU micro-benchmarks, versions 3 to 7. Their MB are 10^6 bytes.

#include <algorithm>
#include <array>

#include "models/text/words.hpp"
#include "platforms/benchmarks/reader.hpp"

namespace stormglass::benchmarks {
namespace {

constexpr int kDefaultWindow = 64;
constexpr int kWindowLimit = 4096;
/// How far above a title a job script's account of the job may be.
constexpr std::size_t kPreamble = 12;

struct Kind {
  std::string_view name;
  Test test;
  Collective collective = Collective::Barrier;
};

constexpr std::string_view kManyPairs = "Multiple Bandwidth / Message Rate";
constexpr auto kKinds = std::to_array<Kind>({
    {"Latency", Test::PingPong},
    {"Bandwidth", Test::Window},
    {kManyPairs, Test::Window},
    {"Bi-Directional Bandwidth", Test::TwoWayWindow},
    {"Barrier Latency", Test::Collective, Collective::Barrier},
    {"Broadcast Latency", Test::Collective, Collective::Bcast},
    {"Reduce Latency", Test::Collective, Collective::Reduce},
    {"Allreduce Latency", Test::Collective, Collective::Allreduce},
    {"Gather Latency", Test::Collective, Collective::Gather},
    {"Scatter Latency", Test::Collective, Collective::Scatter},
    {"Allgather Latency", Test::Collective, Collective::Allgather},
    {"Allgatherv Latency", Test::Collective, Collective::Allgatherv},
    {"All-to-All Personalized Exchange Latency", Test::Collective, Collective::Alltoall},
    {"Reduce_scatter Latency", Test::Collective, Collective::ReduceScatter},
});

bool is_title(std::string_view line) {
  return line.starts_with('#') && trimmed(line.substr(1)).starts_with("OSU") && line.find("Test") != std::string::npos;
}

/// "# OSU MPI Latency Test v5.6.3" is "Latency".
std::string name_in(std::string_view title) {
  std::string name;
  for (const std::string_view word : words_of(title.substr(title.find("OSU") + 3))) {
    if (word == "Test") break;
    if (word != "MPI") name.append(name.empty() ? "" : " ").append(word);
  }
  return name;
}

/// The output does not give the job's size, but scripts often print lines such as "Nodes = 8" just before it.
int count_above(const Section& section, std::string_view key) {
  const std::span<const Line> near = section.before().last(std::min(kPreamble, section.before().size()));
  for (std::size_t i = near.size(); i-- > 0 && !is_title(near[i].text);) {
    const std::string_view text =
        near[i].text.substr(std::min(near[i].text.find_first_not_of("=#*- \t"), near[i].text.size()));
    if (text.starts_with(key)) return to_whole(word_after(text, key), 1, kRankLimit).value_or(0);
  }
  return 0;
}

void read_osu(const Section& section) {
  const std::string name = name_in(section.lines().front().text);
  const auto* kind = std::ranges::find(kKinds, name, &Kind::name);
  if (kind == kKinds.end())
    return section.note(section.lines().front(), quoted_text(name) + " is skipped: calibrate has no use for this test");

  Table table = {
      .title = "OSU " + name, .test = kind->test, .collective = kind->collective, .ranks = 2, .ranks_hinted = true};
  table.rows = section.column(name == "Barrier Latency" ? 0 : 1, name != "Barrier Latency");
  if (table.test == Test::Collective) {
    table.mean = true;
    table.ranks = count_above(section, "Processes");
    table.nodes = count_above(section, "Nodes");
  }
  if (table.test == Test::Window || table.test == Test::TwoWayWindow) {
    const int window = section.count_after(section.lines(), "window size");
    table.window = window > 0 ? std::min(window, kWindowLimit) : kDefaultWindow;
    if (name == kManyPairs) table.ranks = 2 * section.count_after(section.lines(), "pairs");
    if (table.ranks == 0)
      return section.note(section.lines().front(), "this test is skipped: it lacks its line \"[ pairs: N ]\"");
    const int senders = table.test == Test::TwoWayWindow ? 2 : table.ranks / 2;
    std::erase_if(table.rows, [](const Row& row) { return row.bytes == 0; });
    for (Row& row : table.rows) row.seconds = static_cast<double>(row.bytes) * senders / (row.seconds * 1e6);
  } else {
    for (Row& row : table.rows) row.seconds *= kMicrosecond;
  }
  table.job_ranks = table.ranks;
  section.add(std::move(table));
}

}  // namespace

Reader osu_reader() { return {is_title, read_osu}; }

}  // namespace stormglass::benchmarks
