#include <fmt/format.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "models/text/words.hpp"
#include "models/units.hpp"
#include "platforms/edge_list.hpp"
#include "platforms/spec.hpp"

namespace stormglass {
namespace {

using Type = Spec::Type;
using Shape = Spec::Shape;

/// A list as an XML attribute or a flag spells it: "4, 4, 4", "[4,4,4]", or without units, "4 4 4" and "4x4x4".
Json split_list(const std::string& text, const char* separators) {
  const std::string inner = boost::trim_copy_if(text, boost::is_any_of("[] \t\r\n"));
  std::vector<std::string> parts;
  if (!inner.empty()) boost::split(parts, inner, boost::is_any_of(separators), boost::token_compress_on);
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

void check_sign(const Spec& spec, const Value& value, double number) {
  if (number > 0 || (number == 0 && !spec.positive)) return;
  value.fail(fmt::format("{} is {}", quoted_text(value.text()), number < 0 ? "negative" : "zero"),
             spec.positive ? "give a value above zero" : "give zero or more");
}

Json conform_quantity(const Spec& spec, const Value& value) {
  const double number = value.quantity(spec.dimension);
  check_sign(spec, value, number);
  const bool is_time = spec.dimension == Dimension::Duration;
  const double most = is_time ? to_seconds(kDelayLimit) : 1e30;
  double least = is_time ? 1 / kTicksPerSecond : 1;
  if (spec.dimension == Dimension::Frequency) least = 1 / to_seconds(kDelayLimit);
  if (number > most || (spec.positive && number < least)) {
    value.fail(fmt::format("{} is {} the limit of {}", quoted_text(value.text()), number > most ? "above" : "below",
                           format_quantity(number > most ? most : least, spec.dimension)),
               "check its unit");
  }
  return value.json();
}

Json conform_group(const Spec& spec, const Value& value) {
  if (spec.type == Type::Object) {
    std::vector<std::string> keys;
    for (const Spec& child : spec.children) keys.push_back(child.key);
    value.allow(keys);
  }
  Json typed = Json::object();
  for (const auto& [key, member] : value.members()) typed[key] = conform(*spec.child(key), member);
  return typed;
}

Json conform_one(const Spec& spec, const Value& value) {
  if (spec.type == Type::Text || (spec.or_text && value.is_text())) {
    return spec.choices.empty() ? value.text() : spec.choices[value.choice(spec.choices)];
  }
  switch (spec.type) {
    case Type::Flag:
      return value.flag();
    case Type::Count:
      return value.count(spec.positive ? 1 : 0, kNodeLimit);
    case Type::Number:
      check_sign(spec, value, value.number());
      return value.number();
    case Type::Quantity:
      return conform_quantity(spec, value);
    default:
      return conform_group(spec, value);
  }
}

Json conform_shaped(const Spec& spec, Shape shape, const Value& value) {
  if (spec.type == Type::Edge) return conform_edges(value);
  if (shape == Shape::One) return conform_one(spec, value);
  if (value.is_text() && (spec.type != Type::Object || value.text().empty())) {
    const char* separators = spec.type == Type::Quantity ? "," : ", \t\r\nx";
    const Json parts = split_list(value.text(), shape == Shape::Matrix ? ";" : separators);
    const bool lone = shape == Shape::OneOrList && parts.size() == 1;
    return lone ? conform_one(spec, value.with(parts[0])) : conform_shaped(spec, shape, value.with(parts));
  }
  if (shape == Shape::OneOrList && !value.is_list()) return conform_one(spec, value);
  Json list = Json::array();
  for (const Value& item : value.items()) {
    list.push_back(conform_shaped(spec, shape == Shape::Matrix ? Shape::List : Shape::One, item));
  }
  return list;
}

}  // namespace

Json conform(const Spec& spec, const Value& value) {
  return value.json().is_null() ? Json() : conform_shaped(spec, spec.shape, value);
}

void require_complete(const Spec& spec, const Value& value) {
  for (const Value& item : value.items()) {
    if (!item.is_object()) continue;
    for (const Spec& child : spec.children) {
      const std::optional<Value> given = item.find(child.key);
      if (!child.required || (given && !given->json().is_null())) continue;
      const std::string example =
          child.type == Type::Quantity ? fmt::format(", such as \"{}\"", example_of(child.dimension)) : "";
      item.fail(fmt::format("\"{}\" is missing", child.key), fmt::format("add it{}: {}", example, child.meaning));
    }
    for (const auto& [key, member] : item.members()) require_complete(*spec.child(key), member);
  }
}

}  // namespace stormglass
