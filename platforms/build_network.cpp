#include "platforms/build_network.hpp"

#include <algorithm>

#include "platforms/quantities.hpp"

namespace stormglass {
namespace {

GraphEdge edge_of(const Value& row) {
  const std::vector<Value> cells = row.items();
  GraphEdge edge = {cells[0].count(0, kNodeLimit), cells[1].count(0, kNodeLimit), {}};
  if (cells.size() > 2) edge.bandwidth = bandwidth_of(cells[2]);
  return edge;
}

void read_parameter(const TopologyParameter& parameter, const Value& given, TopologyValues& values) {
  using Kind = TopologyParameter::Type;
  std::vector<int>& list = values.lists[std::string(parameter.key)];
  for (const Value& item : given.items()) {
    switch (parameter.type) {
      case Kind::Flags:
        list.push_back(static_cast<int>(item.flag()));
        break;
      case Kind::Choice:
        list.push_back(static_cast<int>(item.choice(parameter.choices)));
        break;
      case Kind::Edges:
        values.edges.push_back(edge_of(item));
        break;
      default:
        list.push_back(item.count(parameter.type == Kind::Indices ? 0 : 1, kNodeLimit));
    }
  }
}

InputError placed(const TopologyError& error, const Value& network) {
  const std::optional<Value> culprit = network.find(error.key());
  return error.at(culprit ? culprit->place() : join_path(network.place(), error.key()));
}

}  // namespace

std::shared_ptr<const Topology> build_topology(const Value& network) {
  const Value topology = network["topology"];
  const TopologyKind& kind = *std::ranges::find(topology_kinds(), topology["kind"].text(), &TopologyKind::name);
  TopologyValues values;
  std::vector<std::string> keys = {"kind", "nodes"};
  for (const TopologyParameter& parameter : kind.parameters) {
    keys.emplace_back(parameter.key);
    if (parameter.required || topology.find(parameter.key)) read_parameter(parameter, topology[parameter.key], values);
  }
  topology.allow(keys);
  if (const auto nodes = topology.find("nodes")) values.lists["nodes"] = {nodes->count(1, kNodeLimit)};
  for (const Value& item : network["link_bandwidth"].items()) values.link_bandwidth.push_back(bandwidth_of(item));
  try {
    return kind.build(values);
  } catch (const TopologyError& error) {
    throw placed(error, network);
  }
}

}  // namespace stormglass
