#include "platforms/benchmarks/benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/error.hpp"
#include "models/text/words.hpp"
#include "platforms/benchmarks/reader.hpp"

namespace stormglass::benchmarks {

Reader osu_reader();
Reader imb_reader();
Reader hpcc_reader();
Reader stream_reader();

namespace {

constexpr std::size_t kOutputSizeLimit = 32 << 20;
constexpr std::size_t kLineLimit = 1'000'000;
constexpr std::size_t kLineLengthLimit = 1'000'000;
constexpr std::ptrdiff_t kTableLimit = 1000;
constexpr std::size_t kNotesShown = 5;

const std::vector<Reader>& readers() {
  static const std::vector<Reader> all = {osu_reader(), imb_reader(), hpcc_reader(), stream_reader()};
  return all;
}

/// Takes off the "12:" of `srun --label`, the "[12]" of `mpiexec -l` and the "[1,12]<stdout>:" of `--tag-output`.
std::string_view without_label(std::string_view text) {
  if (const std::size_t tag = text.find("<stdout>:"); text.starts_with('[') && tag != std::string_view::npos) {
    return text.substr(text.find(':', tag) + 1);
  }
  const std::size_t first = text.starts_with('[') ? 1 : 0;
  const std::size_t end = text.find_first_not_of("0123456789", first);
  const bool labelled = end != std::string_view::npos && end > first && text[end] == (first == 0 ? ':' : ']');
  return labelled && text.substr(end + 1).find_first_not_of(" \t") != 0 ? text.substr(end + 1) : text;
}

/// Without the colours of a terminal's log, the no-break spaces of a table pasted from a page, or the byte-order marks
/// of files that were joined.
std::string plain_text(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\x1b[")) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1);
      continue;
    }
    if (text.starts_with("\ufeff")) {
      text.remove_prefix(3);
      continue;
    }
    const bool no_break = text.starts_with("\u00a0");
    plain += no_break ? ' ' : text.front();
    text.remove_prefix(no_break ? 2 : 1);
  }
  return plain;
}

std::vector<Line> lines_of(std::string_view text, const std::string& file) {
  constexpr const char* kFix = "keep only the benchmarks' own output";
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    if (number > kLineLimit) throw InputError(file, fmt::format("has more than {} lines", kLineLimit), kFix);
    const std::size_t left = text.size();
    const std::string_view whole = take_line(text);
    if (whole.size() > kLineLengthLimit) {
      throw InputError(fmt::format("{}:{}", file, number),
                       fmt::format("is longer than {} characters", kLineLengthLimit), kFix);
    }
    const std::string_view line = trimmed(without_label(trimmed(whole)));
    if (!line.empty()) lines.push_back({line, number, whole.size() < left});
  }
  return lines;
}

}  // namespace

Output read_output(const Source& source) {
  require_size(source, kOutputSizeLimit, "benchmark output");
  const std::string text = plain_text(source.text);
  const std::vector<Line> lines = lines_of(text, source.name);
  const auto reader_of = [](const Line& line) {
    return std::ranges::find_if(readers(), [&](const Reader& reader) { return reader.starts(line.text); });
  };
  const auto starts = [&](const Line& line) { return reader_of(line) != readers().end(); };
  Output output;
  auto first = std::ranges::find_if(lines, starts);
  if (first == lines.end()) {
    throw InputError(source.name, "is not the output of a benchmark that calibrate reads",
                     "give what the OSU or Intel MPI benchmarks, HPCC or STREAM print, with its title lines");
  }
  if (std::count_if(first, lines.end(), starts) > kTableLimit) {
    throw InputError(source.name, fmt::format("has more than {} tables", kTableLimit),
                     "keep one run of each benchmark");
  }
  while (first != lines.end()) {
    const auto end = std::find_if(first + 1, lines.end(), starts);
    reader_of(*first)->read({source.name, {lines.begin(), first}, {first, end}, output});
    first = end;
  }
  if (output.tables.empty()) {
    output.notes.resize(std::min(output.notes.size(), kNotesShown));
    throw InputError(source.name,
                     fmt::format("has no results that calibrate can use ({})", fmt::join(output.notes, "; ")),
                     "leave it out, or run the benchmark again");
  }
  return output;
}

}  // namespace stormglass::benchmarks
