#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platforms/benchmarks/benchmark.hpp"

// What the readers of all benchmarks share.

namespace stormglass::benchmarks {

inline constexpr double kMicrosecond = 1e-6;
/// STREAM has three arrays of doubles.
inline constexpr double kBytesPerElement = 3 * sizeof(double);

struct Line {
  std::string_view text;  ///< trimmed, and without the label that a launcher may put before it
  std::size_t number = 0;
  bool ended = true;  ///< by a newline
};

/// The lines from one that `Reader::starts` accepts to the next that any reader does.
class Section {
 public:
  Section(const std::string& file, std::span<const Line> before, std::span<const Line> lines, Output& output)
      : file_(file), before_(before), lines_(lines), output_(output) {}

  [[nodiscard]] std::span<const Line> lines() const { return lines_; }
  /// Those of the file before the first.
  [[nodiscard]] std::span<const Line> before() const { return before_; }
  [[nodiscard]] std::string place(const Line& line) const;

  void note(const Line& line, std::string_view text) const;
  /// Keeps a table, or notes that it has no rows.
  void add(Table table) const;

  /// The numbers in `column` of the rows that start with rising sizes, where the size is column 0. It stops where the
  /// sizes do, and notes the rows that hold no result. Without `sized` there is one row, and it has no size.
  [[nodiscard]] std::vector<Row> column(std::size_t column, bool sized = true) const;

  /// The number after `key` in the first of `lines` that has one there.
  [[nodiscard]] std::optional<double> number_after(std::span<const Line> lines, std::string_view key) const;
  /// The same as a number of ranks or nodes, or 0.
  [[nodiscard]] int count_after(std::span<const Line> lines, std::string_view key) const;

 private:
  [[noreturn]] void refuse_separator(const Line& line, std::string_view word) const;

  const std::string& file_;
  std::span<const Line> before_;
  std::span<const Line> lines_;
  Output& output_;
};

struct Reader {
  bool (*starts)(std::string_view line);
  void (*read)(const Section& section);
};

std::vector<std::string_view> words_of(std::string_view text);
/// The word after `key` in a line, or nothing. Blanks, ":" and "=" may come between.
std::string_view word_after(std::string_view line, std::string_view key);

}  // namespace stormglass::benchmarks
