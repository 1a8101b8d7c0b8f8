#include "platforms/benchmarks/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/text/words.hpp"

namespace stormglass::benchmarks {
namespace {

constexpr double kSizeLimit = 0x1p40;
/// No benchmark prints a number outside these, and the fits need not guard against one.
constexpr double kLeastValue = 1e-6;
constexpr double kMostValue = 1e12;

std::size_t decimals(std::string_view word) { return word.size() - std::min(word.find('.'), word.size()); }

bool reports_failure(std::string_view text) {
  const std::string lower = lower_case(text);
  return std::ranges::any_of(std::array{"time-out", "out-of-mem", "overflow", "fail", "nan"},
                             [&](const char* word) { return lower.find(word) != std::string::npos; });
}

}  // namespace

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) words.push_back(word);
  return words;
}

std::optional<double> number_after(std::span<const Line> lines, std::string_view key) {
  for (const Line& line : lines) {
    const std::size_t at = line.text.find(key);
    if (at == std::string_view::npos) continue;
    std::string_view rest = line.text.substr(at + key.size());
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t:="), rest.size()));
    std::string_view word = take_word(rest);
    if (word.ends_with(',') || word.ends_with(']')) word.remove_suffix(1);
    if (const auto number = to_number(word); number && *number >= kLeastValue && *number <= kMostValue) return number;
  }
  return std::nullopt;
}

int count_after(std::span<const Line> lines, std::string_view key) {
  const double count = number_after(lines, key).value_or(0);
  return count <= kRankLimit ? static_cast<int>(count) : 0;
}

std::string Section::place(const Line& line) const { return fmt::format("{}:{}", file_, line.number); }

void Section::note(const Line& line, std::string_view text) const {
  output_.notes.push_back(fmt::format("{}: {}", place(line), text));
}

void Section::add(Table table) const {
  if (table.rows.empty()) return note(lines_.front(), table.title + " is skipped: it has no rows of results");
  table.place = place(lines_.front());
  output_.tables.push_back(std::move(table));
}

std::vector<Row> Section::column(std::size_t column, bool sized) const {
  std::vector<Row> rows;
  std::vector<std::string_view> before;
  for (const Line& line : lines_) {
    const std::vector<std::string_view> words = words_of(line.text);
    const double size = words.empty() ? -1 : to_number(words.front()).value_or(-1);
    if (size < 0 || (sized && (size > kSizeLimit || size != std::floor(size)))) continue;
    if (reports_failure(line.text)) {
      note(line, "this row is skipped: it timed out, ran out of memory or failed");
      continue;
    }
    // A job that is killed leaves half a row, and perhaps half a number.
    if (!line.ended && !before.empty() && words.size() <= before.size() &&
        (words.size() < before.size() || decimals(words.back()) < decimals(before.back()))) {
      note(line, "this row is skipped: it is cut short");
      break;
    }
    if (column >= words.size() || (!before.empty() && words.size() != before.size())) continue;
    const std::optional<double> value = to_number(words[column]);
    if (!value) {
      if (words[column].find_first_not_of("0123456789,.") == std::string_view::npos) {
        note(line, "this row is skipped: its numbers need a decimal point, and no commas");
      }
      continue;
    }
    if (!rows.empty() && (!sized || size <= static_cast<double>(rows.back().bytes))) break;
    before = words;
    if (*value >= kLeastValue && *value <= kMostValue) rows.push_back({sized ? static_cast<Bytes>(size) : 0, *value});
  }
  return rows;
}

}  // namespace stormglass::benchmarks
