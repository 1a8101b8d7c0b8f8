#pragma once

#include <string>
#include <vector>

#include "sim/result.hpp"

namespace stormglass::jobs {

inline constexpr int kFormat = 1;
inline constexpr int kJobCountLimit = 10'000;

/// One job of a jobs file.
struct Entry {
  std::string name;
  std::string place;  ///< the file and the job, for messages
  Request request;
  Time start{};
};

/// Each job's request is `common` with the job's own keys. Paths start from the file's folder.
std::vector<Entry> read_job_file(const std::string& path, const Request& common);

}  // namespace stormglass::jobs
