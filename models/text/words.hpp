#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stormglass {

/// The fix for an unknown word: the nearest of `known` if one is near, and otherwise the list.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

template <class Range>
std::vector<std::string> strings_of(const Range& range) {
  return std::vector<std::string>(std::begin(range), std::end(range));
}

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// The user's text in quotes, cut short and with anything unprintable escaped.
std::string quoted_text(std::string_view text);

/// Takes the next word off the front of `text`; empty at the end.
inline std::string_view take_word(std::string_view& text) {
  const auto blank = [&](std::size_t i) { return text[i] == ' ' || text[i] == '\t' || text[i] == '\r'; };
  std::size_t begin = 0;
  while (begin < text.size() && blank(begin)) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !blank(end)) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

/// Takes the next line off the front of `text`, with its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);
/// The parts of `text` between any of `separators`, empty ones too. Throws `ValueError` if there are millions.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separators);

// No number depends on the locale.

/// Takes a finite number off the front of `text`, if one is there.
std::optional<double> take_number(std::string_view& text);
/// The whole of `text` as a finite number.
std::optional<double> to_number(std::string_view text);
/// "0.1" or "10%".
std::optional<double> to_fraction(std::string_view text);
/// A whole number in a range, with any blanks around it. 1e3 and 2.0 are whole, but 1.000 may mean a thousand.
std::optional<int> to_whole(std::string_view text, int least, int most);
/// Whether a list that commas part holds something like "1,024", which is more likely one number than two.
bool has_thousands_comma(std::string_view list);

// These throw a `ValueError` that names the cause, and allow blanks around the number.

double parse_number(std::string_view text);
int parse_whole(std::string_view text, int least, int most);
/// Any number of 64 bits, such as a seed, which a double would round.
std::uint64_t parse_unsigned(std::string_view text);

/// One `KEY=VALUE` from the command line.
struct Assignment {
  std::string key;
  std::string value;
};

Assignment parse_assignment(const std::string& text, std::string_view flag);

}  // namespace stormglass
