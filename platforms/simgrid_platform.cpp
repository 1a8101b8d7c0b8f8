// What a SimGrid <cluster> means in a machine file's terms. docs/simgrid-platforms.md has the table.

#include "platforms/simgrid_platform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/units.hpp"
#include "platforms/simgrid_cluster.hpp"

namespace stormglass {
namespace {

constexpr int kHostCoreLimit = 65536;
/// A required bandwidth has to be finite. This one never binds.
constexpr double kNeverBinds = 1e15;

std::string rate_text(double bytes_per_s) {
  return bytes_per_s < 1e9 ? fmt::format("{:.12g} MB/s", bytes_per_s / 1e6)
                           : fmt::format("{:.12g} GB/s", bytes_per_s / 1e9);
}

std::string delay_text(double seconds) { return fmt::format("{:.12g} us", seconds * 1e6); }

class ClusterTranslator {
 public:
  explicit ClusterTranslator(const SimGridCluster& cluster)
      : cluster_(cluster),
        hosts_(cluster.hosts()),
        bw_(cluster.quantity("bw", Dimension::Bandwidth)),
        lat_(cluster.quantity("lat", Dimension::Duration)),
        limiter_(cluster.quantity("limiter_link", Dimension::Bandwidth)) {
    if (bw_ == 0) cluster.fail("bw", "is zero", "give the bandwidth of a link");
  }

  SimGridPlatform translate(const std::string& file) {
    const std::string kind = cluster_.choice("topology", {"FLAT", "TORUS", "FAT_TREE", "DRAGONFLY"});
    tree_["description"] = fmt::format("SimGrid's {} cluster {}", kind, cluster_.text("id"));
    node();
    loopback();
    if (kind == "FLAT") {
      flat();
    } else {
      refuse_what_only_flat_has(kind);
      if (kind == "TORUS") torus();
      if (kind == "FAT_TREE") fat_tree();
      if (kind == "DRAGONFLY") dragonfly();
    }
    assume("mpi.eager_limit", "1 TiB", "SMPI charges for no handshake", "every message is eager");
    tree_["sources"] = std::move(sources_);
    return {file, std::make_shared<const Json>(std::move(tree_)), std::move(assumed_), std::move(inexact_)};
  }

 private:
  void put(const std::string& path, Json value, const char* kind, const std::string& from) {
    Json* place = &tree_;
    for (const std::string& key : split_at(path, '.')) place = &(*place)[key];
    *place = std::move(value);
    sources_[path] = {{"kind", kind}, {"from", from}};
  }

  void copy(const std::string& path, Json value, const std::string& attribute) {
    put(path, std::move(value), "published", "the cluster's " + cluster_.spelled(attribute));
  }

  /// `how` is the reasoning from those of `attributes` that are given.
  void derive(const std::string& path, Json value, const std::string& how, std::vector<std::string> attributes) {
    std::erase_if(attributes, [&](const std::string& name) { return !cluster_.has(name); });
    for (std::string& name : attributes) name = cluster_.spelled(name);
    put(path, std::move(value), "derived", fmt::format("{}: {}", fmt::join(attributes, " "), how));
  }

  void assume(const std::string& path, Json value, const std::string& why, const std::string& warning = "") {
    put(path, std::move(value), "assumed", why);
    if (!warning.empty()) assumed_.push_back({path, fmt::format("{} ({})", warning, path)});
  }

  void node() {
    assume("node.domains", 1, "a SimGrid host has no NUMA domains");
    if (cluster_.has("core")) {
      copy("node.cores_per_domain", cluster_.whole("core", cluster_.text("core"), 1, kHostCoreLimit), "core");
    } else {
      put("node.cores_per_domain", 1, "published", "the default of core in SimGrid's DTD");
    }
    std::vector<double> speeds;
    for (const std::string& part : split_at(cluster_.text("speed"), ',')) {
      speeds.push_back(cluster_.quantity("speed", part, Dimension::FlopRate));
    }
    if (speeds[0] == 0) cluster_.fail("speed", "is zero", "give the rate of one core");
    copy("node.core_flops", fmt::format("{:.12g} Gflop/s", speeds[0] / 1e9), "speed");
    if (speeds.size() > 1) {
      inexact_.push_back({"node.core_flops", fmt::format("of the p-states in {}, hosts keep the first; for another, "
                                                         "set node.core_flops",
                                                         cluster_.spelled("speed"))});
    }
    const char* why = "SimGrid has no memory, so it sets no limit";
    assume("node.memory.core_bandwidth", rate_text(kNeverBinds), why, "memory traffic is free");
    assume("node.memory.domain_bandwidth", rate_text(kNeverBinds), why);
    assume("node.memory.node_bandwidth", rate_text(kNeverBinds), why);
  }

  void loopback() {
    const double bandwidth = cluster_.quantity("loopback_bw", Dimension::Bandwidth);
    const double latency = cluster_.quantity("loopback_lat", Dimension::Duration);
    if (bandwidth == 0 && latency > 0) cluster_.fail("loopback_lat", "has no bandwidth with it", "add loopback_bw");
    if (bandwidth == 0) {
      const char* why = "the cluster has no loopback; this is SimGrid's default one";
      assume("mpi.local_latency", "0 us", why);
      assume("mpi.local_bandwidth", "10 GB/s", why, "a message inside a node has no latency and moves at 10 GB/s");
      return;
    }
    derive("mpi.local_latency", delay_text(latency), "the loopback's", {"loopback_bw", "loopback_lat"});
    copy("mpi.local_bandwidth", rate_text(bandwidth), "loopback_bw");
  }

  [[nodiscard]] bool half_duplex() const {
    const std::string policy = cluster_.choice("sharing_policy", {"SPLITDUPLEX", "FULLDUPLEX", "SHARED", "FATPIPE"});
    if (policy == "FATPIPE") {
      cluster_.fail("sharing_policy", "is not supported, and SimGrid itself builds SHARED links for it",
                    "use SPLITDUPLEX, or in a FLAT cluster SHARED");
    }
    return policy == "SHARED";
  }

  [[nodiscard]] bool shared_backbone() const {
    return cluster_.choice("bb_sharing_policy", {"SHARED", "FATPIPE"}) == "SHARED";
  }

  [[nodiscard]] double limited(double bandwidth) const {
    return limiter_ > 0 ? std::min(bandwidth, limiter_) : bandwidth;
  }

  void flat() {
    if (cluster_.has("topo_parameters")) {
      cluster_.fail("topo_parameters", "means nothing in a FLAT cluster", "remove it, or give a topology");
    }
    const double backbone = cluster_.quantity("bb_bw", Dimension::Bandwidth);
    const double backbone_latency = cluster_.quantity("bb_lat", Dimension::Duration);
    if (backbone == 0 && backbone_latency > 0) cluster_.fail("bb_lat", "has no bandwidth with it", "add bb_bw");
    const bool total_binds = shared_backbone() && backbone > 0;
    const double both_ways = limited(half_duplex() ? bw_ : 2 * bw_);
    if (total_binds || both_ways < 2 * bw_) {
      derive("network.topology", {{"kind", "star"}, {"ports", hosts_}}, "a port for each host", {"radical"});
      Json bandwidths = rate_text(total_binds ? backbone : std::max(kNeverBinds, hosts_ * bw_));
      if (both_ways < 2 * bw_) bandwidths = Json::array({bandwidths, rate_text(both_ways)});
      derive("network.link_bandwidth", bandwidths,
             "what all messages share, if anything, then what a host's two directions share, if anything",
             {"bb_bw", "bb_sharing_policy", "bw", "sharing_policy", "limiter_link"});
    } else {
      derive("network.topology", {{"kind", "fat-tree"}, {"down", Json::array({hosts_})}},
             "a crossbar with a port for each host", {"radical"});
      copy("network.link_bandwidth", rate_text(bw_), "bw");
    }
    copy("network.injection_bandwidth", rate_text(bw_), "bw");
    derive("network.hop_latency", "0 us", "every route is equally long", {"lat"});
    derive("mpi.latency", delay_text(2 * lat_ + backbone_latency), "two hosts' links and any backbone",
           {"lat", "bb_lat"});
    derive("mpi.bandwidth", rate_text(limited(backbone > 0 ? std::min(bw_, backbone) : bw_)), "the least on a route",
           {"bw", "bb_bw", "limiter_link"});
  }

  void refuse_what_only_flat_has(const std::string& kind) const {
    const std::string problem = fmt::format("has no effect on a {} cluster, in SimGrid either", kind);
    if (cluster_.quantity("bb_bw", Dimension::Bandwidth) > 0) cluster_.fail("bb_bw", problem, "remove it");
    if (cluster_.quantity("bb_lat", Dimension::Duration) > 0) cluster_.fail("bb_lat", problem, "remove it");
    if (!shared_backbone()) cluster_.fail("bb_sharing_policy", problem, "remove it");
    if (half_duplex()) {
      cluster_.fail("sharing_policy",
                    fmt::format("is not supported in a {} cluster, whose links have a bandwidth in "
                                "each direction",
                                kind),
                    "use SPLITDUPLEX");
    }
  }

  /// `topo_parameters` as lists parted by semicolons, which `fits` must accept.
  template <class Fits>
  [[nodiscard]] std::vector<std::vector<int>> parameters(const char* form, Fits fits) const {
    std::vector<std::vector<int>> lists;
    if (!cluster_.has("topo_parameters")) cluster_.fail("topo_parameters", "is missing", form);
    for (const std::string& list : split_at(cluster_.text("topo_parameters"), ';')) {
      lists.emplace_back();
      for (const std::string& item : split_at(list, ',')) {
        lists.back().push_back(cluster_.whole("topo_parameters", item, 1, kNodeLimit));
      }
    }
    if (!fits(lists)) cluster_.fail("topo_parameters", "does not fit the topology", form);
    return lists;
  }

  /// SimGrid aborts with too few hosts, and silently leaves out those that are too many.
  void require_full(const std::vector<int>& factors) const {
    std::int64_t places = 1;
    for (const int factor : factors) {
      places *= factor;
      if (places > kNodeLimit) {
        cluster_.fail("topo_parameters", fmt::format("makes room for more than {} hosts", kNodeLimit), "use fewer");
      }
    }
    if (places == hosts_) return;
    cluster_.fail("radical",
                  fmt::format("lists {} hosts, but {} holds {}", hosts_, cluster_.spelled("topo_parameters"), places),
                  fmt::format("list as many, as in 0-{}{}", places - 1,
                              places > hosts_ ? "; --set network.topology.nodes=N then fills only the first N" : ""));
  }

  /// What the three routed kinds share. A host has `cables` links, and the nearest other is `nearest` links away.
  void links(double cables, int nearest) {
    derive("network.injection_bandwidth", rate_text(limited(cables * bw_)),
           fmt::format("a host's links, {:g} in all, within any limiter", cables), {"bw", "limiter_link"});
    copy("network.hop_latency", delay_text(lat_), "lat");
    derive("mpi.latency", delay_text(nearest * lat_),
           fmt::format("the links between the nearest hosts, {} in all", nearest), {"lat"});
    derive("mpi.bandwidth", rate_text(limited(bw_)), "a message takes one link at a time", {"bw", "limiter_link"});
    if (limiter_ == 0) return;
    inexact_.push_back({"network.injection_bandwidth",
                        cluster_.spelled("limiter_link") +
                            " limits what a host sends, and what it receives; SimGrid limits their sum, and all that "
                            "crosses a router, so it is slower under load"});
  }

  /// Parallel links become one wider link.
  void link_widths(const std::vector<int>& widths) {
    Json list = Json::array();
    for (const int width : widths) list.push_back(rate_text(width * bw_));
    if (list.empty()) return copy("network.link_bandwidth", rate_text(bw_), "bw");
    derive("network.link_bandwidth", list, fmt::format("times the parallel links, {}", fmt::join(widths, ", ")),
           {"bw", "topo_parameters"});
  }

  void torus() {
    const std::vector<int> dims = parameters("give the size of each dimension, as in 4,4,2",
                                             [](const auto& lists) { return lists.size() == 1; })[0];
    require_full(dims);
    copy("network.topology", {{"kind", "torus"}, {"dims", dims}}, "topo_parameters");
    link_widths({});
    links(2.0 * static_cast<double>(dims.size()), 1);
  }

  void fat_tree() {
    const auto lists = parameters(
        "give the levels, then each level's children, parents and parallel links, as in 2;4,4;1,2;1,2",
        [](const auto& given) {
          const auto per_level = [&](const auto& list) { return std::ssize(list) == given[0][0]; };
          return given.size() == 4 && given[0].size() == 1 && std::all_of(given.begin() + 1, given.end(), per_level);
        });
    std::vector<int> down = lists[1];
    std::vector<int> up = lists[2];
    std::vector<int> widths = lists[3];
    require_full(down);
    const auto branching = std::ranges::find_if(down, [](int children) { return children > 1; });
    links(1.0 * up[0] * widths[0], 2 + (hosts_ > 1 ? 2 * static_cast<int>(branching - down.begin()) : 0));
    const bool several_parents = up[0] > 1;
    if (several_parents) {
      // As a switch with one child, a host picks its parent by the destination, which is SimGrid's rule.
      down.insert(down.begin(), 1);
    } else {
      up.erase(up.begin());
      widths.erase(widths.begin());
    }
    Json topology = {{"kind", "fat-tree"}, {"down", down}};
    if (!up.empty()) topology["up"] = up;
    derive("network.topology", topology,
           several_parents ? "a host with several parents is a level of its own" : "the levels above the hosts",
           {"topo_parameters"});
    link_widths(widths);
  }

  void dragonfly() {
    const auto lists =
        parameters("give groups,links;chassis,links;routers,links;hosts, as in 3,4;4,3;5,1;2", [](const auto& given) {
          return given.size() == 4 && given[0].size() == 2 && given[1].size() == 2 && given[2].size() == 2 &&
                 given[3].size() == 1;
        });
    const int groups = lists[0][0];
    const int per_router = lists[3][0];
    require_full({groups, lists[1][0], lists[2][0], per_router});
    const std::vector<int> routers = {lists[2][0], lists[1][0]};
    derive("network.topology",
           {{"kind", "dragonfly"}, {"groups", groups}, {"routers", routers}, {"nodes_per_router", per_router}},
           "a group's routers are all-to-all in a chassis, then between chassis", {"topo_parameters"});
    link_widths({lists[2][1], lists[1][1], lists[0][1]});
    links(1, per_router > 1 || hosts_ == 1 ? 2 : 3);
  }

  const SimGridCluster& cluster_;
  int hosts_;
  double bw_;
  double lat_;
  double limiter_;
  Json tree_ = Json::object();
  Json sources_ = Json::object();
  std::vector<SimGridPlatform::Note> assumed_;
  std::vector<SimGridPlatform::Note> inexact_;
};

}  // namespace

std::vector<std::string> SimGridPlatform::warnings(const Origins& origins) const {
  const auto standing = [&](const std::vector<Note>& notes) {
    std::vector<std::string> texts;
    for (const Note& note : notes) {
      if (origins.at(note.path) == file) texts.push_back(note.text);
    }
    return texts;
  };
  std::vector<std::string> lines;
  if (const std::vector<std::string> guesses = standing(assumed); !guesses.empty()) {
    lines.push_back(
        fmt::format("{}: what a SimGrid platform does not say is assumed: {}; give your own values with "
                    "--set, extends or calibrate",
                    file, fmt::join(guesses, ", ")));
  }
  for (const std::string& text : standing(inexact)) lines.push_back(file + ": " + text);
  return lines;
}

std::optional<SimGridPlatform> read_simgrid_platform(const Source& source) {
  const std::optional<SimGridCluster> cluster = SimGridCluster::read(source);
  if (!cluster) return std::nullopt;
  return ClusterTranslator(*cluster).translate(source.name);
}

}  // namespace stormglass
