#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "workloads/trace/lines.hpp"

namespace stormglass::trace::ti {

/// Where one rank's lines are. Its extents may also hold a few lines of other ranks.
struct RankLines {
  int file = 0;
  std::vector<Extent> extents;
};

struct Layout {
  std::vector<int> files;  ///< those that hold actions
  std::vector<RankLines> ranks;
};

/// The files that an index lists; none if it is a file of actions.
std::vector<std::filesystem::path> rank_files(const std::filesystem::path& path);

/// Finds every rank's lines, from an index of files or from a file of actions. It reads only their first fields: the
/// grammar of the rest depends on the number of ranks.
Layout find_ranks(const std::filesystem::path& path, FileSet& files);

/// The layout that SimGrid writes, a file for each rank, if the first lines look like it. It saves a pass over the
/// trace, and is wrong if a later line is another rank's, which `survey` refuses.
std::optional<Layout> guess_ranks(const std::filesystem::path& path, FileSet& files);

}  // namespace stormglass::trace::ti
