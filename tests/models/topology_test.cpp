#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "tests/models/toy.hpp"
#include "tests/support/catch.hpp"

using namespace stormglass;

namespace {

using Names = std::vector<std::string>;

using toy::links_of;
using toy::names_along;

/// Walks a torus a step at a time, trying both ways round.
Names walk_torus(const std::vector<int>& dims, const std::vector<int>& wrap, int from_router, int to_router) {
  const auto position = [&](int router) {
    std::vector<int> digits;
    for (const int size : dims) digits.push_back(std::exchange(router, router / size) % size);
    return digits;
  };
  std::vector<int> here = position(from_router);
  const std::vector<int> there = position(to_router);
  Names path;
  for (std::size_t d = 0; d < dims.size(); ++d) {
    const int up = (there[d] - here[d] + dims[d]) % dims[d];
    const bool upward = wrap[d] != 0 ? up <= dims[d] - up : there[d] > here[d];
    while (here[d] != there[d]) {
      const std::vector<int> before = here;
      here[d] = (here[d] + (upward ? 1 : dims[d] - 1)) % dims[d];
      path.push_back(fmt::format("link ({})->({})", fmt::join(before, ","), fmt::join(here, ",")));
    }
  }
  return path;
}

/// One direction of a fat tree's link: the lower switch, as its subtree and the uplinks that lead to it, then the
/// uplink taken and whether the message climbs.
using Wire = std::tuple<int, std::vector<int>, bool>;

std::vector<Wire> walk_tree(const std::vector<int>& down, const std::vector<int>& up, int from, int to) {
  std::vector<Wire> rising;
  std::vector<Wire> falling;
  std::vector<int> taken;
  int digits = to;
  for (std::size_t level = 0; (from /= down[level]) != (to /= down[level]); ++level) {
    taken.push_back(digits % up[level]);
    digits /= up[level];
    rising.emplace_back(from, taken, true);
    falling.emplace_back(to, taken, false);
  }
  rising.insert(rising.end(), falling.rbegin(), falling.rend());
  return rising;
}

}  // namespace

TEST_CASE("torus routes by hand") {
  const auto torus = toy::machine().topology;
  CHECK(torus->describe() == "4x4x4 mesh, wrapped in z");
  CHECK(torus->nearest_hops() == 1);
  CHECK(torus->hops(0, 3) == 3);
  CHECK(names_along(*torus, 0, 48) == Names{"link (0,0,0)->(0,0,3)"});
  CHECK(names_along(*torus, 1, 20) == Names{"link (1,0,0)->(0,0,0)", "link (0,0,0)->(0,1,0)", "link (0,1,0)->(0,1,1)"});
  // A tie goes upward from either end.
  CHECK(names_along(*torus, 0, 32) == Names{"link (0,0,0)->(0,0,1)", "link (0,0,1)->(0,0,2)"});
  CHECK(names_along(*torus, 32, 0) == Names{"link (0,0,2)->(0,0,3)", "link (0,0,3)->(0,0,0)"});
  CHECK(links_of(*torus, 0, 2)[1] == links_of(*torus, 1, 3)[0]);
  CHECK(links_of(*torus, 1, 2) != links_of(*torus, 2, 1));
  CHECK(names_along(*toy::topology("torus", {{"dims", {12}}}), 9, 10) == Names{"link (9)->(10)"});
}

TEST_CASE("a torus has a bandwidth for each dimension and may have several nodes a router") {
  const auto torus = toy::topology("torus", {{"dims", {3, 3}}, {"nodes_per_router", {2}}}, {{9e9}, {4e9}});
  CHECK(torus->nodes() == 18);
  CHECK(torus->nearest_hops() == 0);
  const std::vector<LinkId> links = links_of(*torus, 1, 8);
  REQUIRE(links.size() == 2);
  CHECK(torus->bandwidth(links[0]).bytes_per_s == 9e9);
  CHECK(torus->bandwidth(links[1]).bytes_per_s == 4e9);
}

TEST_CASE("every torus route is the walk that x, y, z order gives") {
  const auto dims = GENERATE(values<std::vector<int>>({{1}, {2}, {7}, {1, 4}, {2, 2, 2}, {3, 1, 4}, {2, 3, 1, 2}}));
  const int per_router = GENERATE(1, 2);
  for (unsigned mask = 0; mask < 1U << dims.size(); ++mask) {
    std::vector<int> wrap;
    for (std::size_t d = 0; d < dims.size(); ++d) wrap.push_back(static_cast<int>(mask >> d & 1));
    const auto torus = toy::topology("torus", {{"dims", dims}, {"wrap", wrap}, {"nodes_per_router", {per_router}}});
    std::map<std::string, LinkId> ids;
    for (int from = 0; from < torus->nodes(); ++from) {
      for (int to = 0; to < torus->nodes(); ++to) {
        CAPTURE(dims, wrap, from, to);
        const Names path = walk_torus(dims, wrap, from / per_router, to / per_router);
        REQUIRE(names_along(*torus, from, to) == path);
        REQUIRE(torus->hops(from, to) == std::ssize(path));
        if (from != to) REQUIRE(torus->hops(from, to) >= torus->nearest_hops());
        for (const LinkId link : links_of(*torus, from, to)) {
          REQUIRE(link < torus->link_limit());
          REQUIRE(ids.emplace(torus->link_name(link), link).first->second == link);
        }
      }
    }
  }
}

TEST_CASE("fat tree routes by hand") {
  const auto tree = toy::topology("fat-tree", {{"down", {2, 2, 3}}, {"up", {2, 2}}, {"nodes", {11}}}, {{1e9}, {5e9}});
  CHECK(links_of(*tree, 0, 1).empty());
  CHECK(names_along(*tree, 0, 3) == Names{"level 1 link 1 up from nodes 0-1", "level 1 link 1 down to nodes 2-3"});
  CHECK(names_along(*tree, 1, 10) == Names{"level 1 link 0 up from nodes 0-1", "level 2 link 2 up from nodes 0-3",
                                           "level 2 link 2 down to nodes 8-10", "level 1 link 0 down to nodes 10-10"});
  CHECK(tree->bandwidth(links_of(*tree, 1, 10)[2]).bytes_per_s == 5e9);
  CHECK(tree->bandwidth(links_of(*tree, 1, 10)[3]).bytes_per_s == 1e9);
  const auto crossbar = toy::topology("fat-tree", {{"down", {8}}});
  CHECK(crossbar->describe() == "crossbar of 8 ports");
  CHECK(links_of(*crossbar, 0, 7).empty());
}

TEST_CASE("a fat tree's link ids are one to one with the wires that its routes cross") {
  struct Shape {
    std::vector<int> down, up;
    int nodes;
  };
  for (const auto& [down, up, nodes] : {Shape{{4, 4}, {4}, 16}, Shape{{4, 6}, {3}, 17}, Shape{{1, 5}, {2}, 5},
                                        Shape{{3, 1, 4}, {2, 3}, 10}, Shape{{2, 4, 2, 3}, {2, 4, 1}, 41}}) {
    const auto tree = toy::topology("fat-tree", {{"down", down}, {"up", up}, {"nodes", {nodes}}});
    std::map<Wire, LinkId> ids;
    std::map<LinkId, Wire> wires;
    for (int from = 0; from < nodes; ++from) {
      for (int to = 0; to < nodes; ++to) {
        CAPTURE(down, from, to);
        const std::vector<Wire> expected = walk_tree(down, up, from, to);
        const std::vector<LinkId> links = links_of(*tree, from, to);
        REQUIRE(links.size() == expected.size());
        REQUIRE(tree->hops(from, to) == std::ssize(links));
        for (std::size_t i = 0; i < links.size(); ++i) {
          REQUIRE(links[i] < tree->link_limit());
          REQUIRE(ids.emplace(expected[i], links[i]).first->second == links[i]);
          REQUIRE((wires.emplace(links[i], expected[i]).first->second == expected[i]));
        }
      }
    }
  }
}

TEST_CASE("no two messages of a shift share a link of a full fat tree") {
  const auto tree = toy::topology("fat-tree", {{"down", {3, 2, 4}}, {"up", {3, 2}}});
  for (int shift = 1; shift < 24; ++shift) {
    std::set<LinkId> used;
    for (int from = 0; from < 24; ++from) {
      for (const LinkId link : links_of(*tree, from, (from + shift) % 24)) REQUIRE(used.insert(link).second);
    }
  }
}

TEST_CASE("topologies that cannot be built are refused") {
  CHECK_THROWS_WITH(toy::topology("torus", {{"dims", {}}}), Contains("has 0 dimensions"));
  CHECK_THROWS_WITH(toy::topology("torus", {{"dims", {4, 4, 4}}, {"wrap", {0, 1}}}), Contains("2 values for 3"));
  CHECK_THROWS_WITH(toy::topology("torus", {{"dims", {4, 4, 4}}}, {{1}, {2}}), Contains("2 values for 3"));
  CHECK_THROWS_WITH(toy::topology("torus", {{"dims", {4}}, {"nodes", {5}}}), Contains("has room for 4"));
  CHECK_THROWS_WITH(toy::topology("torus", {{"dims", {65536, 65536}}}), Contains("more than 16777216 nodes"));
  CHECK_THROWS_WITH(toy::topology("fat-tree", {{"down", {4, 4}}}), Contains("0 values for 2 levels"));
  CHECK_THROWS_WITH(toy::topology("fat-tree", {{"down", {2, 2, 2}}, {"up", {65536, 65536}}}), Contains("links"));
}
