#include "models/text/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "models/error.hpp"

namespace stormglass {
namespace {

constexpr std::size_t kQuoteLimit = 60;
constexpr std::size_t kPartLimit = 1 << 21;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

bool all_digits(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

/// As in "1.024", which is how much of Europe writes 1024.
bool has_thousands_point(std::string_view text) {
  const std::size_t point = text.find('.');
  return point >= 1 && point <= 3 && text.size() == point + 4 && text.front() != '0' &&
         all_digits(text.substr(0, point)) && all_digits(text.substr(point + 1));
}

std::string not_a_number(std::string_view text) {
  const bool separated = !text.empty() && text.find_first_not_of("0123456789+-.,' _") == std::string_view::npos &&
                         text.find_first_of(".,' _") != std::string_view::npos;
  if (!separated) return quoted_text(text) + " is not a number";
  return quoted_text(text) + (text.find(',') != std::string_view::npos
                                  ? " has a comma, which could mark decimals or thousands"
                                  : " seems to have a thousands separator");
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "remove it";
  const std::string typed = lower_case(word.substr(0, kQuoteLimit));
  const auto distance = [&](const std::string& name) { return edit_distance(typed, lower_case(name)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(2, typed.size() / 3)) {
    return fmt::format("did you mean \"{}\"?", nearest);
  }
  return fmt::format("use one of {}", fmt::join(known, ", "));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  const std::size_t begin = text.find_first_not_of(" \t\r\n");
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(" \t\r\n") - begin + 1);
}

std::string quoted_text(std::string_view text) {
  return fmt::format("{:?}{}", text.substr(0, kQuoteLimit), text.size() > kQuoteLimit ? "..." : "");
}

std::string_view take_line(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(std::min(end + 1, text.size()))) {
    if (parts.size() == kPartLimit) throw ValueError(fmt::format("has more than {} parts", kPartLimit), "use fewer");
    end = text.find_first_of(separators);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::optional<double> take_number(std::string_view& text) {
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  double value = 0;
  const auto [end, error] = std::from_chars(text.data() + (plus ? 1 : 0), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(value)) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

std::optional<double> to_number(std::string_view text) {
  const std::optional<double> value = take_number(text);
  return text.empty() ? value : std::nullopt;
}

std::optional<double> to_fraction(std::string_view text) {
  text = trimmed(text);
  const std::optional<double> value = take_number(text);
  if (value && trimmed(text) == "%") return *value / 100;
  return text.empty() ? value : std::nullopt;
}

std::optional<int> to_whole(std::string_view text, int least, int most) {
  text = trimmed(text);
  const std::optional<double> value = to_number(text);
  if (!value || *value < least || *value > most || *value != std::floor(*value) || has_thousands_point(text)) {
    return std::nullopt;
  }
  return static_cast<int>(*value);
}

bool has_thousands_comma(std::string_view list) {
  const auto digit = [&](std::size_t i) { return i < list.size() && list[i] >= '0' && list[i] <= '9'; };
  for (std::size_t at = list.find(",0"); at != std::string_view::npos; at = list.find(",0", at + 1)) {
    std::size_t start = at;
    while (digit(start - 1)) --start;
    if (start < at && list[start] != '0' && digit(at + 2) && digit(at + 3) && !digit(at + 4)) return true;
  }
  return false;
}

double parse_number(std::string_view text) {
  if (const std::optional<double> value = to_number(trimmed(text))) return *value;
  throw ValueError(not_a_number(trimmed(text)), "write a plain number such as 2000 or 0.5");
}

int parse_whole(std::string_view text, int least, int most) {
  if (const std::optional<int> value = to_whole(text, least, most)) return *value;
  text = trimmed(text);
  const bool plain = to_number(text) && !has_thousands_point(text) && text.size() <= kQuoteLimit;
  throw ValueError(plain ? fmt::format("is {}", text) : not_a_number(text),
                   fmt::format("give a whole number from {} to {}", least, most));
}

std::uint64_t parse_unsigned(std::string_view text) {
  if (const std::optional<int> small = to_whole(text, 0, std::numeric_limits<int>::max())) return *small;
  text = trimmed(text);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size()) return value;
  throw ValueError("is " + quoted_text(text),
                   fmt::format("give a whole number from 0 to {}", std::numeric_limits<std::uint64_t>::max()));
}

Assignment parse_assignment(const std::string& text, std::string_view flag) {
  const std::string_view whole = text;
  const std::size_t equals = whole.find('=');
  if (equals == std::string::npos || trimmed(whole.substr(0, equals)).empty()) {
    throw InputError(fmt::format("{} {}", flag, text), "is not an assignment", fmt::format("write {} KEY=VALUE", flag));
  }
  return {std::string(trimmed(whole.substr(0, equals))), std::string(trimmed(whole.substr(equals + 1)))};
}

}  // namespace stormglass
