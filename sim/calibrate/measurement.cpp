#include "sim/calibrate/measurement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/error.hpp"
#include "models/text/quantity.hpp"
#include "models/text/words.hpp"

namespace stormglass {
namespace {

using benchmarks::Table;
using benchmarks::Test;

/// STREAM's own rule is that its arrays be four times the caches. This stands for a machine that lists none.
constexpr double kCacheMultiple = 4;
constexpr double kAssumedCache = 48e6;

/// What the user adds to a file's name. One that is not given is 0.
struct Marks {
  int ranks = 0;
  int nodes = 0;
  int ranks_per_node = 0;
  int peer = 0;
  int domains = 0;
};

Marks marks_of(const std::string& argument, const Machine& machine) {
  Marks marks;
  const std::size_t start = measured_file(argument).size() + 1;
  if (start > argument.size()) return marks;
  const std::map<std::string, std::pair<int*, int>> known = {
      {"ranks", {&marks.ranks, kRankLimit}},
      {"nodes", {&marks.nodes, machine.nodes()}},
      {"ranks-per-node", {&marks.ranks_per_node, machine.node.cores()}},
      {"peer", {&marks.peer, machine.nodes() - 1}},
      {"domains", {&marks.domains, machine.node.domains}}};
  for (const std::string_view typed : split_at(std::string_view(argument).substr(start), ",")) {
    const std::string item(trimmed(typed) == "local" ? "nodes=1" : trimmed(typed));
    const std::string key = item.substr(0, item.find('='));
    const auto found = known.find(key);
    if (found == known.end()) {
      throw InputError(argument, quoted_text(key) + " is not a mark",
                       suggest(key, {"local", "domains", "peer", "nodes", "ranks", "ranks-per-node"}));
    }
    const auto [target, most] = found->second;
    const std::optional<int> value = to_whole(item.substr(std::min(key.size() + 1, item.size())), 1, most);
    if (!value) {
      throw InputError(argument,
                       fmt::format("{} is not a whole number from 1 to {}, as the base machine allows", key, most),
                       fmt::format("write {}=N, or give a larger base", key));
    }
    *target = *value;
  }
  if (marks.domains > 0 && marks.nodes == 0) marks.nodes = 1;
  if (marks.nodes > 0 && ((marks.peer > 0 && marks.nodes == 1) || (marks.domains > 0 && marks.nodes > 1))) {
    throw InputError(argument, "is marked as both inside a node and between nodes", "keep one of the marks");
  }
  return marks;
}

int divide_up(int count, int parts) { return (count + parts - 1) / parts; }

/// The tests of pairs are between nodes unless marked. Their job may have held more ranks, which only waited.
void place_pairs(Measurement& measurement, const Marks& marks) {
  const int pairs = measurement.table.ranks / 2;
  const bool local = marks.nodes == 1 || (marks.nodes == 0 && marks.ranks_per_node >= 2 * pairs);
  measurement.ranks_per_node = local ? 2 * pairs : pairs;
  if (!local && pairs > 1 && marks.nodes > 2) measurement.ranks_per_node = divide_up(2 * pairs, marks.nodes);
}

/// Ranks fill every core, unless the marks or the file say otherwise.
void place_job(Measurement& measurement, const Marks& marks, const Machine& machine, const std::string& argument) {
  Table& table = measurement.table;
  const int cores = machine.node.cores();
  const int nodes = marks.nodes > 0 ? marks.nodes : table.nodes;
  const bool stated = table.ranks > 0 && !table.ranks_hinted;
  if (stated && marks.ranks > 0 && marks.ranks != table.job_ranks) {
    throw InputError(table.place, fmt::format("says that the job had {} ranks, not {}", table.job_ranks, marks.ranks),
                     "remove the mark ranks");
  }
  if (!stated && marks.ranks > 0) {
    table.ranks = table.job_ranks = marks.ranks;
  } else if (!stated && nodes > 0 && (table.ranks == 0 || marks.ranks_per_node > 0)) {
    const double ranks = static_cast<double>(nodes) * (marks.ranks_per_node > 0 ? marks.ranks_per_node : cores);
    table.ranks = table.job_ranks = static_cast<int>(std::min<double>(ranks, kRankLimit));
  }
  if (table.ranks == 0) {
    throw InputError(
        table.place, "does not say how many ranks ran",
        fmt::format("add that to its name, as in {}:nodes=4,ranks={}", measured_file(argument), 4 * cores));
  }
  measurement.ranks_per_node = marks.ranks_per_node > 0 ? marks.ranks_per_node : cores;
  if (nodes > 0 && marks.ranks_per_node == 0) measurement.ranks_per_node = divide_up(table.job_ranks, nodes);
  measurement.ranks_per_node = std::min(measurement.ranks_per_node, table.ranks);
}

/// A coarse table's figures are means over the pairs of its job, which are alike only with one node, or one rank a
/// node.
bool place_mean_pair(Measurement& measurement, const Marks& marks, int cores) {
  const int ranks = measurement.table.job_ranks;
  int each = marks.nodes > 0 ? divide_up(ranks, marks.nodes) : marks.ranks_per_node;
  if (each == 0) each = ranks == 2 ? 1 : cores;
  measurement.ranks_per_node = each >= ranks ? 2 : 1;
  return each == 1 || each >= ranks;
}

double cache_bytes(const NodeType& node, int cores) {
  if (node.caches.empty()) return kAssumedCache;
  const Cache& last = node.caches.back();
  return static_cast<double>(last.size) * std::min(cores, divide_up(node.cores(), last.shared_by));
}

/// Why the measurement is of no use, or nothing.
std::string place(Measurement& measurement, const Marks& marks, const Machine& machine, const std::string& argument) {
  Table& table = measurement.table;
  const int cores = machine.node.cores();
  if (table.coarse) {
    if (!place_mean_pair(measurement, marks, cores)) return "it mixes pairs inside a node with pairs between nodes";
  } else if (table.test == Test::PingPong || table.test == Test::Window || table.test == Test::TwoWayWindow) {
    if (table.test == Test::PingPong) table.ranks = 2;
    place_pairs(measurement, marks);
  } else {
    Marks job = marks;
    if (table.pair_apart && table.job_ranks == 2 && job.nodes + job.ranks_per_node == 0) job.nodes = 2;
    if (table.one_node && job.nodes + job.ranks_per_node == 0 && table.ranks > cores) {
      throw InputError(table.place, fmt::format("ran on {} cores, but a node of the base has {}", table.ranks, cores),
                       "mark it with nodes=N, or correct the base, or run one thread on each core");
    }
    place_job(measurement, job, machine, argument);
  }
  if (measurement.ranks_per_node > cores || measurement.nodes() > machine.nodes()) {
    throw InputError(
        table.place,
        fmt::format("ran with {}, but the base has {} nodes of {} cores", measurement.where(), machine.nodes(), cores),
        "describe your nodes in the base, for example with --set node.cores_per_domain=N, or correct the marks");
  }
  if (table.test == Test::Stream) {
    table.ranks = measurement.ranks_per_node;
    const double all = table.working_set * table.ranks;
    if (all > 0 && all < kCacheMultiple * cache_bytes(machine.node, table.ranks)) {
      return fmt::format("its arrays of {} are too near the size of the caches to measure memory",
                         format_quantity(all, Dimension::Size));
    }
  }
  if (table.test == Test::Collective && table.collective == Collective::ReduceScatter) {
    for (benchmarks::Row& row : table.rows) row.bytes /= table.ranks;
  }
  // A library returns at once from an empty collective.
  if (table.test == Test::Collective && table.collective != Collective::Barrier) {
    std::erase_if(table.rows, [](const benchmarks::Row& row) { return row.bytes == 0; });
  }
  if (table.ranks > measurement.domains * machine.node.cores_per_domain && measurement.local()) {
    throw InputError(argument, fmt::format("{} ranks do not fit in {} domains", table.ranks, measurement.domains),
                     "correct the mark domains");
  }
  return table.rows.empty() || (table.ranks < 2 && table.test != Test::Stream) ? "it moves nothing between ranks" : "";
}

}  // namespace

std::string Measurement::where() const {
  if (table.test == Test::Stream) return fmt::format("{} {}", table.ranks, table.ranks == 1 ? "core" : "cores");
  if (table.ranks == 2 && local())
    return fmt::format("within {} {} of a node", domains, domains == 1 ? "domain" : "domains");
  if (table.ranks == 2) return fmt::format("between nodes 0 and {}", peer);
  return fmt::format("{} ranks on {} {}", table.ranks, nodes(), nodes() == 1 ? "node" : "nodes");
}

std::string measured_file(const std::string& argument) {
  std::error_code ignored;
  return std::filesystem::exists(argument, ignored) ? argument : argument.substr(0, argument.rfind(':'));
}

std::vector<Measurement> load_measurements(const std::string& argument, const Machine& machine,
                                           std::vector<std::string>& notes) {
  const std::filesystem::path file = measured_file(argument);
  benchmarks::Output output = benchmarks::read_output(read_source(file, "benchmark output"));
  const Marks marks = marks_of(argument, machine);
  notes.insert(notes.end(), output.notes.begin(), output.notes.end());
  std::vector<Measurement> measurements;
  for (Table& table : output.tables) {
    Measurement measurement = {.table = std::move(table),
                               .file = file.filename().string(),
                               .peer = std::max(marks.peer, 1),
                               .domains = marks.domains > 0 ? marks.domains : machine.node.domains};
    if (const std::string useless = place(measurement, marks, machine, argument); !useless.empty()) {
      notes.push_back(fmt::format("{}: {} is skipped: {}", measurement.table.place, measurement.table.title, useless));
    } else {
      measurements.push_back(std::move(measurement));
    }
  }
  return measurements;
}

}  // namespace stormglass
