#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace stormglass {

/// A file that appears whole or not at all: its bytes go to a neighbour, which `commit` renames.
/// Every failure is an `InputError`, and a path that cannot be written fails at once, before the work that fills it.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path name_;   ///< as the user gave it
  std::filesystem::path path_;   ///< past any symbolic link
  std::filesystem::path draft_;  ///< empty for a device or a pipe, which is written directly
  std::FILE* stream_ = nullptr;
};

/// Removes the drafts of all open `OutputFile`s. It is safe in a signal handler.
void discard_drafts();

/// Refuses an output that is the same file as an input.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace stormglass
