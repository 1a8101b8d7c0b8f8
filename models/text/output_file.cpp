#include "models/text/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "models/error.hpp"

namespace stormglass {
namespace {

namespace fs = std::filesystem;

struct Draft {
  const char* path;
  pid_t owner;  ///< so that a forked child does not remove its parent's
};

std::array<Draft, 8> drafts = {};

void forget(const fs::path& draft) {
  for (Draft& entry : drafts) {
    if (entry.path == draft.c_str()) entry.path = nullptr;
  }
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : name_(path), path_(path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    stream_ = std::fopen(path.c_str(), "wbe");
    if (stream_ == nullptr) fail();
    return;
  }
  if (fs::exists(status)) {
    path_ = fs::canonical(path);
    if (access(path_.c_str(), W_OK) != 0) fail();
  }
  draft_ = path_.parent_path() / fmt::format(".stormglass-{}-{}.part", getpid(), fmt::ptr(this));
  stream_ = std::fopen(draft_.c_str(), "wbe");
  if (stream_ == nullptr) fail();
  if (fs::exists(status)) fs::permissions(draft_, status.permissions(), ignored);
  if (auto* const slot = std::ranges::find(drafts, nullptr, &Draft::path); slot != drafts.end()) {
    *slot = {draft_.c_str(), getpid()};
  }
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (draft_.empty()) return;
  unlink(draft_.c_str());
  forget(draft_);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(stream_) != 0 || (!draft_.empty() && fsync(fileno(stream_)) != 0)) fail();
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) fail();
}

void OutputFile::fail() const {
  const int error = errno;
  throw InputError(name_.string(), fmt::format("cannot write it: {}", std::strerror(error)),
                   error == ENOSPC || error == EDQUOT ? "free some space, or write it elsewhere"
                                                      : "name a file in a folder that exists and that you may write");
}

void discard_drafts() {
  for (const Draft& entry : drafts) {
    if (entry.path != nullptr && entry.owner == getpid()) unlink(entry.path);
  }
}

void require_distinct(const fs::path& output, const fs::path& input) {
  std::error_code ignored;
  if (fs::equivalent(output, input, ignored)) {
    throw InputError(output.string(), "is also an input, and would be overwritten", "choose another name");
  }
}

}  // namespace stormglass
