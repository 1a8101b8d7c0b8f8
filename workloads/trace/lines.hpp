#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stormglass::trace {

/// A run of whole lines in a file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size : 32 = 0;
  std::uint64_t line : 32 = 1;  ///< the number of the first
};

/// Any number of files behind one descriptor and a cache of fixed size, which ranks that share a file share too.
class FileSet {
 public:
  /// Returns the file's index.
  int add(const std::filesystem::path& path);

  /// Some of the bytes from `offset` on, valid until the next call.
  std::string_view read(int file, std::uint64_t offset);
  [[nodiscard]] std::uint64_t size(int file) const { return files_[file].size; }
  [[nodiscard]] const std::string& name(int file) const { return files_[file].name; }
  [[nodiscard]] std::string place(int file, std::uint64_t line) const;

 private:
  struct File {
    std::string name;
    std::uint64_t size;
  };
  struct Block {
    int file = -1;
    std::uint64_t offset = 0;
    std::string bytes;
  };
  static constexpr std::uint64_t kBlockSize = 4096;
  static constexpr std::size_t kBlocks = 4096;

  std::vector<File> files_;
  std::vector<Block> cache_ = std::vector<Block>(kBlocks);
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_ = {nullptr, std::fclose};
  int open_ = -1;
};

/// The lines of a file that are neither blank nor comments, through a buffer of about one block.
class LineReader {
 public:
  LineReader(FileSet& files, int file) : files_(&files), file_(file), end_(files.size(file)) {}
  /// It takes at most `portion` bytes at a time, which keeps the buffers of very many readers small.
  LineReader(FileSet& files, int file, std::span<const Extent> extents, std::size_t portion = kWholeBlock)
      : files_(&files), file_(file), portion_(static_cast<std::uint32_t>(portion)), extents_(extents) {}

  /// Valid until the next call.
  std::optional<std::string_view> next();

  [[nodiscard]] std::uint32_t line() const { return static_cast<std::uint32_t>(line_); }
  /// Where in the file the last line is, with its line ending.
  [[nodiscard]] Extent extent() const {
    return {offset_ - (buffer_.size() - line_start_), taken_ - line_start_, line()};
  }
  [[nodiscard]] std::string place() const { return files_->place(file_, line_); }

 private:
  static constexpr std::uint32_t kWholeBlock = 1 << 20;

  std::optional<std::string_view> next_of_any_kind();
  void refill();

  FileSet* files_;
  int file_;
  std::uint32_t portion_ = kWholeBlock;
  std::span<const Extent> extents_;  ///< those not yet begun
  std::uint64_t offset_ = 0;         ///< of the first byte that is not yet in the buffer
  std::uint64_t end_ = 0;
  std::uint64_t line_ = 0;
  std::string buffer_;
  std::size_t line_start_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace stormglass::trace
