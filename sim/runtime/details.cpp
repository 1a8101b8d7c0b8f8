#include "sim/runtime/details.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

namespace stormglass {
namespace {

constexpr int kRankBlocks = 256;
constexpr int kMatrixBlocks = 128;
constexpr int kViewSide = 128;
constexpr std::size_t kListed = 10;

struct Load {
  ResourceId resource;
  double utilization;
  LinkSpot spot;
};

template <class Item, class Before>
void keep_first(std::vector<Item>& items, Before before) {
  const std::size_t kept = std::min(items.size(), kListed);
  std::ranges::partial_sort(items, items.begin() + static_cast<std::ptrdiff_t>(kept), before);
  items.resize(kept);
}

Json hottest(std::vector<Load> loads, const Resources& resources) {
  keep_first(loads, [](const Load& a, const Load& b) {
    return std::pair(-a.utilization, a.resource) < std::pair(-b.utilization, b.resource);
  });
  Json list = Json::array();
  for (const Load& load : loads) {
    list.push_back({{"resource", resources.name(load.resource)}, {"utilization", load.utilization}});
  }
  return list;
}

/// One side of a view: the part that has traffic, in at most `kViewSide` cells.
struct Side {
  Side(const std::vector<Load>& loads, int LinkSpot::*coordinate) {
    const auto [low, high] = std::ranges::minmax(loads, {}, [&](const Load& load) { return load.spot.*coordinate; });
    first = low.spot.*coordinate;
    step = (high.spot.*coordinate - first) / kViewSide + 1;
    cells = cell(high.spot.*coordinate) + 1;
  }
  [[nodiscard]] std::size_t cell(int at) const { return static_cast<std::size_t>((at - first) / step); }

  int first;
  int step;
  std::size_t cells;
};

Json view_json(const LinkView& view, const std::vector<Load>& loads) {
  const Side x(loads, &LinkSpot::x);
  const Side y(loads, &LinkSpot::y);
  Json rows(y.cells, Json(x.cells, Json()));
  for (const Load& load : loads) {
    Json& cell = rows[y.cell(load.spot.y)][x.cell(load.spot.x)];
    if (cell.is_null() || cell.get<double>() < load.utilization) cell = load.utilization;
  }
  return {{"title", view.title}, {"x_label", view.x_label}, {"y_label", view.y_label}, {"x_first", x.first},
          {"y_first", y.first},  {"x_step", x.step},        {"y_step", y.step},        {"utilization", rows}};
}

/// Each of `nics` comes with its node as `spot.x`.
Json nic_view(std::vector<Load> nics) {
  const int last = std::ranges::max(nics, {}, [](const Load& load) { return load.spot.x; }).spot.x;
  const int row = std::max(16, 1 << (std::bit_width(static_cast<unsigned>(last)) + 1) / 2);
  for (Load& load : nics) load.spot = {0, load.spot.x % row, load.spot.x / row};
  return view_json({"NICs, most of in and out", fmt::format("node mod {}", row), fmt::format("node / {}", row)}, nics);
}

void add_network(const Topology& topology, const Resources& resources, double time_s, Json& details) {
  std::vector<Load> links;
  std::vector<Load> nics;
  for (ResourceId id = 0; time_s > 0 && id < resources.size(); ++id) {
    // Rounded, so that equally busy links do not change places with the order of a sum.
    const double utilization = std::min(static_cast<float>(resources.busy_seconds(id) / time_s), 1.0F);
    if (utilization <= 0) continue;
    if (const auto link = resources.link(id)) links.push_back({id, utilization, topology.link_spot(*link)});
    if (const auto node = resources.nic(id)) nics.push_back({id, utilization, {.x = *node}});
  }
  std::map<int, std::vector<Load>> by_view;
  for (const Load& load : links) by_view[load.spot.view].push_back(load);
  Json views = Json::array();
  for (const auto& [view, loads] : by_view) views.push_back(view_json(topology.link_view(view), loads));
  if (!nics.empty()) views.push_back(nic_view(nics));
  details["hottest_links"] = hottest(std::move(links), resources);
  details["hottest_nics"] = hottest(std::move(nics), resources);
  details["network"] = {{"description", topology.describe()}, {"views", std::move(views)}};
}

Json matrix_json(const TrafficMatrix& matrix) {
  Json bytes = Json::array();
  Json messages = Json::array();
  for (int from = 0; from < matrix.blocks(); ++from) {
    for (int to = 0; to < matrix.blocks(); ++to) {
      bytes[from].push_back(matrix.at(from, to).bytes);
      messages[from].push_back(matrix.at(from, to).messages);
    }
  }
  return {{"ranks_per_block", matrix.block_size()}, {"bytes", std::move(bytes)}, {"messages", std::move(messages)}};
}

}  // namespace

Details::Details(const Job& job)
    : job_(job), spent_(job.placement.seats.size()), matrix_(job.placement.ranks(), kMatrixBlocks) {}

Breakdown Details::breakdown(int rank, Time end) const {
  Spent spent = spent_[rank];
  spent[static_cast<std::size_t>(Activity::Idle)] = end - std::reduce(spent.begin(), spent.end());
  Breakdown seconds;
  std::ranges::transform(spent, seconds.begin(), to_seconds);
  return seconds;
}

Json Details::blocks(Time end) const {
  const int ranks = job_.placement.ranks();
  const int size = (ranks - 1) / kRankBlocks + 1;
  Json parts = Json::object();
  for (int first = 0; first < ranks; first += size) {
    const int count = std::min(size, ranks - first);
    Breakdown sum = {};
    for (int rank = first; rank < first + count; ++rank) {
      std::ranges::transform(sum, breakdown(rank, end), sum.begin(), std::plus());
    }
    for (std::size_t i = 0; i < sum.size(); ++i) parts[std::string(kActivityNames[i])].push_back(sum[i] / count);
  }
  return {{"ranks_per_block", size}, {"breakdown_s", std::move(parts)}};
}

/// Ranks that wait for each other end together, so the slowest is the one with the most work of its own.
Json Details::slowest(Time end) const {
  const auto busy = [&](int rank) {
    Time sum{};
    for (const Activity activity : {Activity::Compute, Activity::Memory, Activity::Noise, Activity::Io}) {
      sum += spent_[rank][static_cast<std::size_t>(activity)];
    }
    return sum;
  };
  const auto ends = [&](int rank) { return std::reduce(spent_[rank].begin(), spent_[rank].end()); };
  std::vector<int> ranks(spent_.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  keep_first(ranks, [&](int a, int b) { return std::tuple(busy(a), ends(a), b) > std::tuple(busy(b), ends(b), a); });
  Json list = Json::array();
  for (const int rank : ranks) {
    list.push_back({{"rank", rank},
                    {"node", job_.placement.node_of(rank).number},
                    {"time_s", to_seconds(ends(rank))},
                    {"busy_s", to_seconds(busy(rank))},
                    {"breakdown_s", breakdown_json(breakdown(rank, end))}});
  }
  return list;
}

std::string Details::text(Time end, const Resources& resources) const {
  Json details = {{"ranks", blocks(end)}, {"slowest_ranks", slowest(end)}};
  add_network(*job_.machine.topology, resources, to_seconds(end), details);
  details["matrix"] = matrix_json(matrix_);
  return json_text(details, -1);
}

}  // namespace stormglass
