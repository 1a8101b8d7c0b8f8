// The syntax of SimGrid's platform files: its simgrid.dtd, version 4.1, and its units.

#include "platforms/simgrid_cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <pugixml.hpp>
#include <set>

#include "models/error.hpp"
#include "models/text/words.hpp"
#include "models/units.hpp"

namespace stormglass {
namespace {

constexpr const char* kOneClusterOnly = "only a platform with one <cluster>, alone or inside one <zone>, can be read";

using UnitFactors = std::map<std::string, double, std::less<>>;

void add_multiples(UnitFactors& units, const std::string& unit, double factor, double step,
                   std::initializer_list<const char*> prefixes) {
  units[unit] = factor;
  for (const char* prefix : prefixes) units[prefix + unit] = factor *= step;
}

UnitFactors simgrid_units(Dimension dimension) {
  if (dimension == Dimension::Duration) {
    return {{"", 1},  {"w", 604800}, {"d", 86400}, {"h", 3600},  {"m", 60},
            {"s", 1}, {"ms", 1e-3},  {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12}};
  }
  UnitFactors units = {{"", 1}};
  const auto decimal = {"k", "M", "G", "T", "P", "E", "Z", "Y"};
  if (dimension == Dimension::FlopRate) {
    add_multiples(units, "f", 1, 1e3, decimal);
    add_multiples(units, "flops", 1, 1e3, {"kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"});
    return units;
  }
  for (const auto& [unit, bytes] : {std::pair("Bps", 1.0), std::pair("bps", 0.125)}) {
    add_multiples(units, unit, bytes, 1e3, decimal);
    add_multiples(units, unit, bytes, 1024, {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"});
  }
  return units;
}

const char* unit_advice(Dimension dimension) {
  if (dimension == Dimension::Duration) return "write a time as in 50us, with s, ms, us, ns or ps";
  if (dimension == Dimension::FlopRate) return "write a speed as in 2Gf or 2gigaflops";
  return "write a bandwidth as in 125MBps, 1Gbps or 64KiBps";
}

/// What to do about an element that is not the one cluster.
std::string instead_of(std::string_view element) {
  if (element == "config") return "remove it, since SimGrid's options do not apply; change values with --set";
  if (element == "prop") return "remove it, since properties serve SimGrid's plugins and programs";
  if (element == "trace" || element == "trace_connect") {
    return "remove it, since speeds and links do not vary in time; a machine file's \"noise\" interrupts cores";
  }
  if (element == "actor" || element == "process") return "remove it, and place ranks with --placement";
  return fmt::format("{}: remove it, or describe the whole in a machine file", kOneClusterOnly);
}

class PlatformDocument {
 public:
  explicit PlatformDocument(const Source& source) : source_(source) {
    // pugixml never opens the DTD that a DOCTYPE names.
    parsed_ = document_.load_buffer(source.text.data(), source.text.size(), pugi::parse_default | pugi::parse_doctype,
                                    pugi::encoding_utf8);
  }

  [[nodiscard]] bool is_platform() const { return parsed_ && is(document_.document_element(), "platform"); }

  [[nodiscard]] pugi::xml_node cluster() const {
    const pugi::xml_node platform = document_.document_element();
    for (const pugi::xml_node& node : document_.children()) {
      if (node.type() != pugi::node_doctype) {
        if (node != platform) refuse(node);
      } else if (std::string_view(node.value()).find('[') != std::string_view::npos) {
        throw InputError(place(node), "the DOCTYPE has declarations of its own, which are not read",
                         "remove them, and write their values in place");
      }
    }
    allow(platform, {"version"});
    const std::string version = platform.attribute("version").value();
    if (const double number = to_number(version).value_or(0); number < 4 || number > 4.1) {
      throw InputError(place(platform), fmt::format("<platform> has version={}, not 4 or 4.1", quoted_text(version)),
                       "convert an older file with SimGrid's simgrid_update_xml");
    }
    pugi::xml_node node = only_child(platform, {"cluster", "zone", "AS"});
    if (!is(node, "cluster")) {
      allow(node, {"id", "routing"});
      node = only_child(node, {"cluster"});
    }
    allow(node, {"id", "prefix", "suffix", "radical", "speed", "core", "bw", "lat", "sharing_policy", "topology",
                 "topo_parameters", "bb_bw", "bb_lat", "bb_sharing_policy", "router_id", "limiter_link", "loopback_bw",
                 "loopback_lat"});
    if (!node.first_child().empty()) refuse(node.first_child());
    return node;
  }

  /// Names point into one copy of the text, so an attribute's distance from its element's name is that in the file.
  [[nodiscard]] std::string place(const pugi::xml_node& node, const pugi::xml_attribute& attribute = {}) const {
    const std::ptrdiff_t offset = node.offset_debug() + (attribute.empty() ? 0 : attribute.name() - node.name());
    const std::string_view before = std::string_view(source_.text).substr(0, static_cast<std::size_t>(offset));
    return fmt::format("{}:{}", source_.name, std::ranges::count(before, '\n') + 1);
  }

 private:
  static bool is(const pugi::xml_node& node, std::string_view name) { return node.name() == name; }

  [[noreturn]] void refuse(const pugi::xml_node& node) const {
    if (node.type() != pugi::node_element) {
      throw InputError(place(node), fmt::format("<{}> holds loose text", node.parent().name()),
                       "put values in attributes, and notes in <!-- -->");
    }
    const std::string id = node.attribute("id").value();
    const bool second = !node.previous_sibling(node.name()).empty();
    throw InputError(place(node),
                     fmt::format("{}<{}{}> is not supported{}", second ? "a second " : "", node.name(),
                                 id.empty() ? "" : " id=" + quoted_text(id),
                                 node.parent() == document_ ? "" : fmt::format(" in <{}>", node.parent().name())),
                     instead_of(node.name()));
  }

  [[nodiscard]] pugi::xml_node only_child(const pugi::xml_node& parent, const std::set<std::string>& names) const {
    for (const pugi::xml_node& child : parent.children()) {
      if (child != parent.first_child() || !names.contains(child.name())) refuse(child);
    }
    if (parent.first_child().empty()) {
      throw InputError(place(parent), fmt::format("<{}> holds no <cluster>", parent.name()), kOneClusterOnly);
    }
    return parent.first_child();
  }

  void allow(const pugi::xml_node& node, const std::vector<std::string>& names) const {
    for (const pugi::xml_attribute& attribute : node.attributes()) {
      const std::string name = attribute.name();
      if (std::ranges::find(names, name) == names.end()) {
        throw InputError(place(node, attribute),
                         fmt::format("the attribute {} is not supported in <{}>", quoted_text(name), node.name()),
                         name.ends_with("_file") ? instead_of("trace") : suggest(name, names));
      }
      if (node.attribute(name.c_str()) != attribute) {
        throw InputError(place(node, attribute), fmt::format("<{}> has {} twice", node.name(), name), "keep one");
      }
    }
  }

  const Source& source_;
  pugi::xml_document document_;
  bool parsed_ = false;
};

}  // namespace

std::vector<std::string> split_at(const std::string& text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [&](char letter) { return letter == separator; });
  return parts;
}

std::optional<SimGridCluster> SimGridCluster::read(const Source& source) {
  const PlatformDocument document(source);
  if (!document.is_platform()) return std::nullopt;
  const pugi::xml_node node = document.cluster();
  SimGridCluster cluster;
  cluster.place_ = document.place(node);
  for (const pugi::xml_attribute& attribute : node.attributes()) {
    cluster.attributes_[attribute.name()] = {std::string(trimmed(attribute.value())), document.place(node, attribute)};
  }
  for (const auto& [name, example] : {std::pair("radical", "0-15"), std::pair("speed", "2Gf"),
                                      std::pair("bw", "125MBps"), std::pair("lat", "50us")}) {
    if (!cluster.has(name)) cluster.fail(name, "is missing", fmt::format("add it, as in {}=\"{}\"", name, example));
  }
  return cluster;
}

std::string SimGridCluster::text(const std::string& name) const {
  const auto found = attributes_.find(name);
  return found == attributes_.end() ? "" : found->second.text;
}

std::string SimGridCluster::spelled(const std::string& name) const {
  return has(name) ? name + "=" + quoted_text(text(name)) : name;
}

std::string SimGridCluster::choice(const std::string& name, const std::vector<std::string>& choices) const {
  if (!has(name)) return choices.front();
  if (std::ranges::find(choices, text(name)) == choices.end()) {
    fail(name, "is not known", fmt::format("use one of {}", fmt::join(choices, ", ")));
  }
  return text(name);
}

double SimGridCluster::quantity(const std::string& name, Dimension dimension) const {
  return has(name) ? quantity(name, text(name), dimension) : 0;
}

double SimGridCluster::quantity(const std::string& name, std::string_view part, Dimension dimension) const {
  part = trimmed(part);
  if (part.starts_with('+')) part.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), number);
  if (error != std::errc() || !std::isfinite(number)) fail(name, "is not a number with a unit", unit_advice(dimension));
  const std::string_view unit = trimmed(part.substr(static_cast<std::size_t>(end - part.data())));
  const UnitFactors units = simgrid_units(dimension);
  const auto found = units.find(unit);
  if (found == units.end()) {
    fail(name, fmt::format("has the unit {}, which SimGrid does not know", quoted_text(unit)), unit_advice(dimension));
  }
  if (number < 0) fail(name, "is negative", unit_advice(dimension));
  const double value = number * found->second;
  const bool is_time = dimension == Dimension::Duration;
  if (is_time ? value > to_seconds(kDelayLimit) : value > 1e30 || (value > 0 && value < 1)) {
    fail(name, fmt::format("comes to {}, which is out of range", format_quantity(std::min(value, 1e31), dimension)),
         "check its unit");
  }
  return value;
}

int SimGridCluster::whole(const std::string& name, std::string_view part, int least, int most) const {
  part = trimmed(part);
  int number = 0;
  const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), number);
  if (error != std::errc() || end != part.data() + part.size() || number < least || number > most) {
    fail(name, fmt::format("has {} where a count belongs", quoted_text(part)),
         fmt::format("give a whole number from {} to {}", least, most));
  }
  return number;
}

int SimGridCluster::hosts() const {
  const char* fix = "list each host's number once, as in 0-15,32,40-47";
  std::vector<std::pair<int, int>> ranges;
  for (const std::string& range : split_at(text("radical"), ',')) {
    const std::vector<std::string> ends = split_at(range, '-');
    const int first = whole("radical", ends.front(), 0, std::numeric_limits<int>::max());
    const int last = whole("radical", ends.back(), 0, std::numeric_limits<int>::max());
    if (ends.size() > 2 || last < first) fail("radical", quoted_text(range) + " is not a rising range", fix);
    ranges.emplace_back(first, last);
  }
  std::ranges::sort(ranges);
  std::int64_t count = 0;
  int previous = -1;
  for (const auto& [first, last] : ranges) {
    if (first <= previous) fail("radical", fmt::format("lists host {} twice", first), fix);
    count += std::int64_t{last} - first + 1;
    previous = last;
  }
  if (count > kNodeLimit) fail("radical", fmt::format("lists more than {} hosts", kNodeLimit), "list fewer");
  return static_cast<int>(count);
}

void SimGridCluster::fail(const std::string& name, const std::string& problem, const std::string& fix) const {
  const auto found = attributes_.find(name);
  throw InputError(
      fmt::format("{}: <cluster> {}", found == attributes_.end() ? place_ : found->second.place, spelled(name)),
      problem, fix);
}

}  // namespace stormglass
