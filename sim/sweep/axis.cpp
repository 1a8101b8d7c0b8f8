#include "sim/sweep/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "models/error.hpp"
#include "models/text/quantity.hpp"
#include "models/text/words.hpp"

namespace stormglass::sweep {
namespace {

constexpr std::array<std::string_view, 5> kNamedKeys = {"machine", "workload", "trace", "placement", "allocation"};
constexpr std::array<std::string_view, 6> kNumberedKeys = {"ranks",         "ranks-per-node", "seed",
                                                           "compute-scale", "threads",        "serial-share"};
constexpr std::array kDimensions = {Dimension::Size, Dimension::Duration, Dimension::Bandwidth, Dimension::FlopRate,
                                    Dimension::Frequency};
constexpr const char* kRangeForms = "write a range as 1..10, 0..100+10 or 64..8192*2";
/// The share of a step by which rounding may carry a range past its end.
constexpr double kSlack = 1e-9;
constexpr double kLargestWhole = 0x1p53;

void check_key(const std::string& key) {
  std::vector<std::string> known = strings_of(kNamedKeys);
  known.insert(known.end(), kNumberedKeys.begin(), kNumberedKeys.end());
  if (std::ranges::count(known, key) > 0) return;
  const std::size_t dot = key.find('.');
  const bool dotted = dot != std::string::npos && dot + 1 < key.size();
  if (dotted && (key.starts_with("param.") || key.starts_with("set."))) return;
  known.insert(known.end(), {"param.KEY", "set.PATH"});
  const std::string fix =
      dotted ? fmt::format("start it with set. or param., as in set.{} or param.{}", key, key.substr(dot + 1))
             : suggest(key, known);
  throw ValueError(quoted_text(key) + " cannot be varied", fix);
}

/// Splits at commas, except one after a backslash or, if `nested`, inside brackets or quotes.
std::vector<std::string> split_list(std::string_view text, bool nested) {
  std::vector<std::string> items(1);
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size() && depth >= 0; ++i) {
    if (text[i] == ',' && depth == 0 && !quoted) {
      items.emplace_back();
      continue;
    }
    if (text.substr(i).starts_with("\\,")) ++i;
    items.back() += text[i];
    if (nested && text[i] == '"') quoted = !quoted;
    if (!nested || quoted) continue;
    if (text[i] == '(' || text[i] == '[' || text[i] == '{') ++depth;
    if (text[i] == ')' || text[i] == ']' || text[i] == '}') --depth;
  }
  if (depth != 0 || quoted) throw ValueError("has a bracket or a quote without its partner", "add it");
  for (std::string& item : items) {
    item = std::string(trimmed(item));
    if (item.empty()) throw ValueError("has an empty value", "list the values with one comma between each two");
  }
  return items;
}

/// What follows the number that `text` starts with, or nothing if it starts with none.
std::optional<std::string_view> after_number(std::string_view text) {
  return take_number(text) ? std::optional(text) : std::nullopt;
}

/// The values of `texts` in base units, given that they are all of one dimension.
std::vector<double> measure(const std::vector<std::string_view>& texts) {
  const auto parse_all = [&](Dimension dimension) {
    std::vector<double> values(texts.size());
    std::ranges::transform(texts, values.begin(), [&](auto text) { return parse_quantity(text, dimension); });
    return values;
  };
  for (const std::string_view text : texts) {
    if (!parse_any_quantity(text))
      throw ValueError(quoted_text(text) + " is not a number with a known unit", kRangeForms);
  }
  for (const Dimension dimension : kDimensions) {
    try {
      return parse_all(dimension);
    } catch (const ValueError&) {
      continue;
    }
  }
  throw ValueError("the units of the range do not agree", "give its ends and step alike, as in 1us..5us+500ns");
}

struct Range {
  double first = 0;
  double last = 0;
  double step = 1;  ///< above 0, or above 1 if it multiplies, whichever way the range goes
  bool multiplies = false;
  std::string unit;  ///< of all three, and of the values

  [[nodiscard]] bool falls() const { return last < first; }
  [[nodiscard]] double steps() const {
    return std::abs(multiplies ? (std::log(last) - std::log(first)) / std::log(step) : (last - first) / step);
  }
  [[nodiscard]] double at(int i) const {
    if (multiplies) return falls() ? first / std::pow(step, i) : first * std::pow(step, i);
    return falls() ? first - i * step : first + i * step;
  }
};

Range parse_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  const std::string_view rest = trimmed(text.substr(dots + 2));
  if (rest.starts_with('.') || !after_number(rest) || rest.find("..") != std::string_view::npos) {
    throw ValueError(quoted_text(text) + " is not a range", kRangeForms);
  }
  // The sign is sought after the number, whose exponent may have a plus.
  const std::size_t sign = rest.find_first_of("*+", rest.size() - after_number(rest).value_or("").size());
  const bool stepped = sign != std::string_view::npos;
  Range range{.multiplies = stepped && rest[sign] == '*'};
  std::vector<std::string_view> parts = {trimmed(text.substr(0, dots)), trimmed(rest.substr(0, sign))};
  if (stepped && !range.multiplies) parts.push_back(trimmed(rest.substr(sign + 1)));
  const std::vector<double> values = measure(parts);

  range.unit = after_number(to_number(parts[0]) == 0.0 ? parts[1] : parts[0]).value_or("");
  const double scale = parse_any_quantity("1" + range.unit).value_or(1);
  range.first = values[0] / scale;
  range.last = values[1] / scale;
  if (stepped)
    range.step = range.multiplies ? to_number(trimmed(rest.substr(sign + 1))).value_or(0) : values[2] / scale;

  if (range.falls() && range.multiplies && range.step > 0 && range.step < 1) range.step = 1 / range.step;
  if (range.multiplies ? range.step <= 1 || std::min(range.first, range.last) <= 0 : range.step <= 0) {
    throw ValueError(
        quoted_text(text) + " never reaches its end",
        range.multiplies ? "keep both ends above 0, and multiply by a number above 1" : "add a step above 0");
  }
  if (!range.multiplies && std::max(std::abs(range.first), std::abs(range.last)) / range.step >= kLargestWhole) {
    throw ValueError(quoted_text(text) + " has too small a step for such large numbers", "list the values");
  }
  return range;
}

void expand(const Range& range, std::vector<std::string>& values) {
  const double steps = range.steps();
  if (steps + static_cast<double>(values.size()) >= kRunLimit) {
    throw ValueError(fmt::format("has more than {} values", kRunLimit), "take a larger step, or multiply with *2");
  }
  for (int i = 0; i <= steps + kSlack; ++i) {
    double value = range.at(i);
    if (i > 0 && !range.multiplies && std::abs(value) < range.step * kSlack) value = 0;
    // Fourteen digits hide the rounding of 0.1 + 0.2.
    const bool whole = value == std::floor(value) && std::abs(value) < kLargestWhole;
    values.push_back((whole ? fmt::format("{:.0f}", value) : fmt::format("{:.14g}", value)) + range.unit);
  }
}

}  // namespace

bool takes_names(std::string_view key) { return std::ranges::count(kNamedKeys, key) > 0; }

Axis parse_axis(const std::string& text) {
  const auto [key, list] = parse_assignment(text, "--vary");
  Axis axis{key, {}};
  try {
    check_key(key);
    const bool named = takes_names(key);
    if (!named && has_thousands_comma(list)) {
      throw ValueError("has a comma inside a number, but commas part the values", "write 1,024 as 1024");
    }
    for (const std::string& item : split_list(list, !named)) {
      if (!named && item.find("..") != std::string::npos && after_number(item)) {
        expand(parse_range(item), axis.values);
      } else {
        axis.values.push_back(item);
      }
    }
  } catch (const ValueError& error) {
    throw error.at("--vary " + key);
  }
  return axis;
}

}  // namespace stormglass::sweep
