#include "platforms/build_mpi.hpp"

#include <fmt/format.h>

#include "models/collectives/algorithms.hpp"
#include "platforms/quantities.hpp"

namespace stormglass {
namespace {

constexpr double kCopyFactorLimit = 100;

CostFactor factor_of(const std::optional<Value>& value) {
  if (!value) return {};
  if (value->number() < CostFactor::kLeast || value->number() > CostFactor::kMost) {
    value->fail("is out of range", fmt::format("give from {} to {}", CostFactor::kLeast, CostFactor::kMost));
  }
  return CostFactor::of(value->number());
}

AlgorithmChoice read_choice(Collective collective, const Value& item) {
  if (item.is_text()) return {kBytesLimit, find_algorithm(collective, item.text())};
  const std::optional<Value> up_to = item.find("up_to");
  const std::optional<Value> ranks = item.find("ranks_above");
  return {up_to ? size_of(*up_to) : kBytesLimit,
          find_algorithm(collective, item["algorithm"].text()),
          ranks ? ranks->count(1, kRankLimit) : 0,
          {factor_of(item.find("local_factor")), factor_of(item.find("network_factor")),
           1 / bandwidth_of(item.find("unpack_bandwidth")).bytes_per_s}};
}

std::vector<AlgorithmChoice> read_choices(Collective collective, const Value& list) {
  std::vector<AlgorithmChoice> choices;
  for (const Value& item : list.items()) {
    const AlgorithmChoice choice = read_choice(collective, item);
    for (const AlgorithmChoice& earlier : choices) {
      if (choice.up_to > earlier.up_to || choice.ranks_above < earlier.ranks_above) continue;
      item.fail("can never be chosen", "list algorithms by rising \"up_to\", which only the last may lack");
    }
    choices.push_back(choice);
  }
  return choices;
}

/// What one message gets between the two nearest nodes.
Bandwidth lone_rate(const Machine& machine) {
  const Bandwidth links = machine.nodes() > 1 ? machine.topology->lone_rate(0, 1) : Bandwidth{};
  return std::min({machine.node.remote.bandwidth, machine.node.injection_bandwidth, links});
}

/// The same inside a domain.
Bandwidth lone_local_rate(const NodeType& node, double copy_factor) {
  const Bandwidth memory = std::min(node.memory.node_bandwidth, node.memory.local_bandwidth(0));
  return copy_factor > 0 ? std::min(node.local.bandwidth, {memory.bytes_per_s / copy_factor}) : node.local.bandwidth;
}

/// A curve's rising sizes, each with its item of the list `key`.
std::vector<std::pair<Bytes, Value>> points_of(const Value& curve, const std::string& key) {
  const std::vector<Value> sizes = curve["sizes"].items();
  const std::vector<Value> values = curve[key].items();
  if (sizes.size() != values.size() || sizes.empty()) {
    curve[key].fail(fmt::format("has {} values for {} sizes", values.size(), sizes.size()), "give one for each");
  }
  std::vector<std::pair<Bytes, Value>> points;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i > 0 && size_of(sizes[i]) <= points.back().first) {
      sizes[i].fail("is no larger than the one before", "list sizes rising");
    }
    points.emplace_back(size_of(sizes[i]), values[i]);
  }
  return points;
}

Curve read_latencies(const Value& curve, Time latency, Bandwidth rate) {
  if (const auto given = curve.find("latency")) latency = time_of(given);
  if (const auto given = curve.find("bandwidth")) rate = bandwidth_of(given);
  if (latency == Time{})
    curve.fail("needs a latency above zero", "give the machine the curve's first time as its latency");
  Curve latencies;
  for (const auto& [size, time] : points_of(curve, "times")) {
    const double moving_s = static_cast<double>(size) / rate.bytes_per_s;
    const double time_s = time.quantity(Dimension::Duration);
    if (time_s < moving_s) {
      time.fail(
          fmt::format("is less than the {} that {} bytes take at {}", format_quantity(moving_s, Dimension::Duration),
                      size, format_quantity(rate.bytes_per_s, Dimension::Bandwidth)),
          "raise the bandwidths on the message's path, or let stormglass calibrate do so");
    }
    latencies.add(size, (time_s - moving_s) / to_seconds(latency));
  }
  return latencies;
}

std::vector<PingPongCurve> read_curves(const Value& list, const std::string& reach_key, int default_reach, Time latency,
                                       Bandwidth rate) {
  std::vector<PingPongCurve> curves;
  for (const Value& item : list.items()) {
    const std::optional<Value> given = item.find(reach_key);
    const int reach = given ? given->count(0, kNodeLimit) : default_reach;
    if (!curves.empty() && reach <= curves.back().reach) {
      item.fail("can never be chosen", fmt::format("list curves by rising \"{}\"", reach_key));
    }
    curves.push_back({reach, read_latencies(item, latency, rate)});
  }
  return curves;
}

}  // namespace

Mpi build_mpi(const Value& tree, const Machine& machine) {
  Mpi mpi;
  mpi.eager_limit = size_of(tree["eager_limit"]);
  mpi.local_through_nic = flag_of(tree.find("local_through_nic"));
  if (const auto factor = tree.find("local_copy_factor")) {
    mpi.local_copy_factor = factor->number();
    if (mpi.local_copy_factor > kCopyFactorLimit || (mpi.local_copy_factor > 0 && mpi.local_copy_factor < 0.1)) {
      factor->fail("is out of range", fmt::format("give 0, or from 0.1 to {}", kCopyFactorLimit));
    }
  }
  mpi.peer_overhead = time_of(tree.find("peer_overhead"));
  mpi.reduce_s_per_byte = 1 / bandwidth_of(tree.find("reduce_bandwidth")).bytes_per_s;
  for (std::size_t i = 0; i < kCollectiveNames.size(); ++i) {
    if (const auto list = tree.find(join_path("collectives", kCollectiveNames[i]))) {
      mpi.algorithms[i] = read_choices(static_cast<Collective>(i), *list);
    }
  }
  if (const auto list = tree.find("curves")) {
    mpi.curves = read_curves(*list, "extra_hops", 0, machine.node.remote.latency, lone_rate(machine));
  }
  if (const auto list = tree.find("local_curves")) {
    mpi.local_curves = read_curves(*list, "domains", kDomainLimit, machine.node.local.latency,
                                   lone_local_rate(machine.node, mpi.local_copy_factor));
  }
  if (const auto curve = tree.find("rate_curve")) {
    for (const auto& [size, slots] : points_of(*curve, "slots")) mpi.slots.add(size, slots.number());
  }
  return mpi;
}

}  // namespace stormglass
