#include <fmt/format.h>

#include <algorithm>

#include "models/topology/topology.hpp"

namespace stormglass {
namespace {

constexpr std::int64_t kLinkLimit = 1 << 30;

/// An extended generalized fat tree (Ohring et al., 1995) with destination-mod-k routing.
/// The uplinks taken at levels 1..l are the digits of `destination mod (up1 ... upl)`, so that number, with the
/// subtree that the link leaves, names a link of level l.
class FatTree final : public Topology {
 public:
  explicit FatTree(const TopologyValues& values) : down_(values.list("down")), up_(values.list("up")) {
    if (down_.empty()) throw TopologyError("topology.down", "is empty", "give each level's children, as in [12, 24]");
    if (up_.size() + 1 != down_.size()) {
      throw TopologyError("topology.up", fmt::format("has {} values for {} levels", up_.size(), down_.size()),
                          "give the uplinks of every level but the top, as in \"down\": [12, 24], \"up\": [12]");
    }
    nodes_ = values.nodes(down_, "down");
    const std::vector<Bandwidth> bandwidths = values.bandwidths(up_.size(), "levels of uplinks");
    int span = 1;
    std::int64_t width = 1;
    std::int64_t links = 0;
    for (std::size_t l = 0; l < up_.size(); ++l) {
      span *= down_[l];
      width *= up_[l];
      levels_.push_back({span, static_cast<int>(width), static_cast<LinkId>(links), bandwidths[l]});
      links += 2 * std::min(width, kLinkLimit) * ((nodes_ + span - 1) / span);
      if (links > kLinkLimit) {
        throw TopologyError("topology.up", fmt::format("makes more than {} links", kLinkLimit), "use fewer uplinks");
      }
    }
    link_limit_ = static_cast<LinkId>(links);
  }

  [[nodiscard]] int nodes() const override { return nodes_; }
  [[nodiscard]] LinkId link_limit() const override { return link_limit_; }

  void route(int from, int to, std::vector<LinkId>& links) const override {
    const int top = climb(from, to);
    for (int l = 0; l < top; ++l) links.push_back(levels_[l].uplink(from, to));
    for (int l = top - 1; l >= 0; --l) links.push_back(levels_[l].uplink(to, to) + 1);
  }

  [[nodiscard]] int hops(int from, int to) const override { return 2 * climb(from, to); }
  [[nodiscard]] Bandwidth bandwidth(LinkId link) const override { return levels_[level_of(link)].bandwidth; }

  [[nodiscard]] std::string link_name(LinkId link) const override {
    const std::size_t l = level_of(link);
    const Level& level = levels_[l];
    const int index = static_cast<int>((link - level.first_link) / 2);
    const int first = index / level.width * level.span;
    return fmt::format("level {} link {} {} nodes {}-{}", l + 1, index % level.width,
                       link % 2 == 0 ? "up from" : "down to", first, std::min(first + level.span, nodes_) - 1);
  }

  [[nodiscard]] std::string describe() const override {
    if (up_.empty()) return fmt::format("crossbar of {} ports", down_.front());
    return fmt::format("{}-level fat tree, down {}, up {}", down_.size(), fmt::join(down_, "x"), fmt::join(up_, "x"));
  }

  [[nodiscard]] LinkSpot link_spot(LinkId link) const override {
    const std::size_t l = level_of(link);
    const Level& level = levels_[l];
    const int index = static_cast<int>((link - level.first_link) / 2);
    return {static_cast<int>(2 * l + link % 2), index / level.width, index % level.width};
  }

  [[nodiscard]] LinkView link_view(int view) const override {
    return {fmt::format("level {} links, {}", view / 2 + 1, view % 2 == 0 ? "up" : "down"),
            fmt::format("subtree of {} nodes", levels_[view / 2].span), "link"};
  }

 private:
  struct Level {
    int span;   ///< nodes below one switch
    int width;  ///< uplinks that leave those nodes' subtree
    LinkId first_link;
    Bandwidth bandwidth;

    [[nodiscard]] LinkId uplink(int below, int destination) const {
      return first_link + 2 * static_cast<LinkId>(below / span * width + destination % width);
    }
  };

  /// How many levels a message climbs before both nodes are below it.
  [[nodiscard]] int climb(int from, int to) const {
    std::size_t l = 0;
    while (l < levels_.size() && from / levels_[l].span != to / levels_[l].span) ++l;
    return static_cast<int>(l);
  }

  [[nodiscard]] std::size_t level_of(LinkId link) const {
    std::size_t l = levels_.size() - 1;
    while (link < levels_[l].first_link) --l;
    return l;
  }

  std::vector<int> down_;
  std::vector<int> up_;
  std::vector<Level> levels_;
  int nodes_ = 0;
  LinkId link_limit_ = 0;
};

}  // namespace

TopologyKind fat_tree_kind() {
  using Type = TopologyParameter::Type;
  return {"fat-tree",
          {{"down", Type::Counts, true, "Children of a switch at each level, leaves first"},
           {"up", Type::Counts, false, "Uplinks of a switch at each level but the top"}},
          [](const TopologyValues& values) -> std::shared_ptr<const Topology> {
            return std::make_shared<FatTree>(values);
          }};
}

}  // namespace stormglass
