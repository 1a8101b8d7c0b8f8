#include "platforms/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "models/text/value.hpp"
#include "models/units.hpp"

namespace stormglass {
namespace {

constexpr std::size_t kFigureLimit = 10'000;
constexpr std::array<double, kRoleNames.size()> kTolerances = {0.02, 0.10, 0.10};

std::string optional_text(const Value& object, std::string_view key) {
  const std::optional<Value> value = object.find(key);
  return value ? value->text() : "";
}

/// A figure's own value, or else the one that its file gives to all.
Value inherited(const Value& figure, const Value& root, std::string_view key) {
  return !figure.find(key) && root.find(key) ? root[key] : figure[key];
}

/// A bare word is a shipped name or a policy; anything else is a path from the file's folder.
std::string resolved(const Value& value, const Source& source) {
  const std::string text = value.text();
  if (text.empty()) value.fail("is empty", "give a name or a path");
  return text.find_first_of("/.") == std::string::npos ? text : (source.folder / text).string();
}

std::vector<Assignment> assignments(const Value& run, std::string_view key) {
  std::vector<Assignment> all;
  if (const std::optional<Value> object = run.find(key)) {
    for (const auto& [name, value] : object->members()) {
      all.push_back({name, value.is_text() ? value.text() : json_text(value.json(), -1)});
    }
  }
  return all;
}

std::string seat_lines(const Value& list) {
  std::string lines;
  for (const Value& seat : list.items()) {
    const std::vector<Value> fields = seat.items();
    if (fields.empty() || fields.size() > 2) seat.fail("is not a seat", "write a node, or [node, core]");
    for (const Value& field : fields) lines += fmt::format("{} ", field.count(0, kNodeLimit));
    lines += '\n';
  }
  if (lines.empty()) list.fail("places no rank", "list a node, or [node, core], for each rank");
  return lines;
}

FigureRun parse_run(const std::string& name, const Value& value, const Value& machine, const Source& source) {
  value.allow({"machine", "workload", "trace", "params", "set", "ranks", "ranks_per_node", "placement", "engine",
               "exact", "seed"});
  FigureRun run;
  run.name = name;
  run.place = value.place();
  run.machine = resolved(value.find("machine").value_or(machine), source);
  if (const std::optional<Value> trace = value.find("trace")) {
    if (value.find("workload")) value.fail("has both a workload and a trace", "keep one");
    run.trace = (source.folder / trace->text()).string();
  } else {
    run.workload = resolved(value["workload"], source);
  }
  run.params = assignments(value, "params");
  run.settings = assignments(value, "set");
  if (const auto ranks = value.find("ranks")) run.ranks = ranks->count(1, kRankLimit);
  if (const auto ranks = value.find("ranks_per_node")) run.ranks_per_node = ranks->count(1, kRankLimit);
  if (const auto placement = value.find("placement")) {
    if (placement->is_list()) {
      run.seats = seat_lines(*placement);
    } else {
      run.placement = resolved(*placement, source);
    }
  }
  if (const auto engine = value.find("engine")) run.on_smpi = engine->choice({"flow", "smpi"}) == 1;
  if (const auto exact = value.find("exact")) run.exact = exact->flag();
  if (const auto seed = value.find("seed")) run.seed = seed->count(0, std::numeric_limits<int>::max());
  return run;
}

std::vector<FigureRun> parse_runs(const Value& figure, const Value& machine, const Source& source) {
  const std::optional<Value> named = figure.find("runs");
  if (!named) return {parse_run("", figure["run"], machine, source)};
  if (figure.find("run")) figure.fail(R"(has both "run" and "runs")", "keep one");
  std::vector<FigureRun> runs;
  for (const auto& [name, run] : named->members()) {
    if (name.empty() || (name.front() >= '0' && name.front() <= '9') ||
        lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
      run.fail("cannot be named in an expression", "use letters, digits and _, starting with a letter");
    }
    runs.push_back(parse_run(name, run, machine, source));
  }
  if (runs.empty()) named->fail("is empty", "add a run");
  return runs;
}

std::optional<Dimension> dimension_of(const Value& value) {
  using enum Dimension;
  if (to_number(trimmed(value.text()))) return std::nullopt;
  for (const Dimension dimension : {Duration, Size, Bandwidth, FlopRate, Frequency}) {
    try {
      parse_quantity(value.text(), dimension);
      return dimension;
    } catch (const ValueError&) {
      continue;
    }
  }
  value.fail(quoted_text(value.text()) + " is neither a number nor a quantity",
             R"(write 1.41, "4.8 us" or "1.3 GB/s", with no decimal comma or thousands separator)");
}

double amount(const Value& value, std::optional<Dimension> dimension) {
  return dimension ? value.quantity(*dimension) : value.number();
}

double fraction(const Value& value) {
  const double number = to_fraction(value.text()).value_or(-1);
  if (number < 0)
    value.fail(quoted_text(value.text()) + " is not a relative error", R"(write 0.1 or "2.5%", with no comma)");
  return number;
}

void parse_target(const Value& value, Figure& figure) {
  const auto given = [&](std::string_view key) { return value.find(key).has_value(); };
  if (std::ranges::count_if(kRelationKeys, given) != 1) {
    value.fail("needs one value to compare with", R"(give one of "published", "at_least" and "at_most")");
  }
  const auto* const key = std::ranges::find_if(kRelationKeys, given);
  const Value target = value[*key];
  figure.relation = static_cast<Relation>(key - kRelationKeys.begin());
  figure.dimension = dimension_of(target);
  figure.published = amount(target, figure.dimension);

  const bool near = figure.relation == Relation::Near;
  if (near && figure.published == 0) target.fail("is zero, which has no relative error", R"(use "at_most")");
  figure.tolerance = near ? kTolerances.at(static_cast<std::size_t>(figure.role)) : 0;
  if (const std::optional<Value> tolerance = value.find("tolerance")) {
    if (!near) tolerance->fail("does not apply to an inequality", "remove it");
    figure.tolerance = fraction(*tolerance);
  }
  if (const std::optional<Value> miss = value.find("known_miss")) {
    miss->allow({"cause", "guard"});
    const Value guard = (*miss)["guard"];
    figure.known_miss = {(*miss)["cause"].text(), near ? fraction(guard) : amount(guard, figure.dimension)};
  }
}

Figure parse_figure(const Value& value, const Value& root, const Source& source) {
  value.allow({"machine", "figure", "source", "note", "role", "run", "runs", "value", "published", "tolerance",
               "at_least", "at_most", "known_miss", "slow"});
  const Value machine = inherited(value, root, "machine");
  Figure figure;
  figure.machine = machine.text();
  figure.name = value["figure"].text();
  figure.source = inherited(value, root, "source").text();
  figure.note = optional_text(value, "note");
  figure.role = static_cast<Role>(value["role"].choice(strings_of(kRoleNames)));
  figure.runs = parse_runs(value, machine, source);
  figure.expression = value["value"].text();
  figure.expression_place = value["value"].place();
  if (const std::optional<Value> slow = value.find("slow")) figure.slow = slow->flag();
  parse_target(value, figure);
  return figure;
}

}  // namespace

std::vector<Figure> parse_figures(const Source& source) {
  const Json tree = parse_json(source);
  const Origins origins = {{"", source.name}};
  const Value root(tree, origins);
  root.require_format(kFiguresFormat);
  root.allow({"format", "description", "machine", "source", "figures"});
  std::vector<Figure> figures;
  for (const Value& figure : root["figures"].items(kFigureLimit)) figures.push_back(parse_figure(figure, root, source));
  if (figures.empty()) root["figures"].fail("is empty", "add a figure");
  return figures;
}

}  // namespace stormglass
