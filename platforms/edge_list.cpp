#include "platforms/edge_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "models/error.hpp"
#include "models/text/words.hpp"
#include "models/units.hpp"

namespace stormglass {
namespace {

/// Two words and the rest, which is a bandwidth and may hold a space.
Json cells_of(std::string_view line) {
  Json cells = Json::array();
  for (line = trimmed(line); !line.empty() && cells.size() < 2;) {
    const std::size_t end = std::min(line.find_first_of(", \t"), line.size());
    cells.push_back(line.substr(0, end));
    line = trimmed(line.substr(end));
    if (line.starts_with(',')) line = trimmed(line.substr(1));
  }
  if (!line.empty()) cells.push_back(line);
  return cells;
}

Json conform_edge(const Value& row) {
  const std::vector<Value> cells = row.items();
  if (cells.size() != 2 && cells.size() != 3) {
    row.fail("is not an edge", "give two router numbers, and optionally a bandwidth");
  }
  Json edge = {cells[0].count(0, kNodeLimit), cells[1].count(0, kNodeLimit)};
  if (cells.size() == 3) {
    const double rate = cells[2].quantity(Dimension::Bandwidth);
    if (rate < 1 || rate > 1e30) cells[2].fail(quoted_text(cells[2].text()) + " is out of range", "give 1 to 1e30 B/s");
    edge.push_back(cells[2].json());
  }
  return edge;
}

Json parse_edge_file(const Source& source) {
  Json edges = Json::array();
  std::istringstream lines(source.text);
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (trimmed(line).find('\r') != std::string_view::npos) {
      throw InputError(source.name, "ends its lines with CR alone", "save it with LF or CRLF line endings");
    }
    const Json cells = cells_of(std::string_view(line).substr(0, line.find('#')));
    if (cells.empty()) continue;
    const Origins here = {{"", fmt::format("{}:{}", source.name, number)}};
    edges.push_back(conform_edge(Value(cells, here)));
  }
  if (edges.empty()) throw InputError(source.name, "lists no edge", "write a line for each, as in \"0 1\"");
  return edges;
}

}  // namespace

Json conform_edges(const Value& edges) {
  Json rows = Json::array();
  if (edges.is_text()) {
    std::istringstream parts(edges.text());
    for (std::string part; std::getline(parts, part, ';');) {
      if (trimmed(part).empty()) continue;
      rows.push_back(cells_of(part));
      if (!to_number(rows.back().front().get<std::string>())) {
        edges.fail(quoted_text(trimmed(part)) + " is not an edge",
                   R"(write "0 1; 1 2", or name a file in "edge_file")");
      }
    }
  }
  Json typed = Json::array();
  for (const Value& row : (edges.is_text() ? edges.with(rows) : edges).items()) typed.push_back(conform_edge(row));
  return typed;
}

void inline_edge_file(Json& layer, const std::filesystem::path& folder, const std::string& origin) {
  const Json::json_pointer key("/network/topology/edge_file");
  if (!layer.contains(key) || layer[key].is_null()) return;
  Json& topology = layer[key.parent_pointer()];
  const std::string place = origin + ": network.topology.edge_file";
  if (topology.contains("edges")) throw InputError(place, "is given with \"edges\"", "keep one of the two");
  const std::filesystem::path path = folder / layer[key].get<std::string>();
  Source source;
  try {
    source = read_source(path, "edge list");
  } catch (const std::runtime_error& error) {
    throw InputError(place + ": " + error.what());
  }
  topology.erase("edge_file");
  topology["edges"] = parse_edge_file(source);
}

}  // namespace stormglass
