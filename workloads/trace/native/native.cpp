// The format that docs/trace-format.md describes: one pass checks it, and a second streams it.

#include <fmt/format.h>

#include <algorithm>

#include "workloads/trace/format.hpp"
#include "workloads/trace/native/parser.hpp"
#include "workloads/trace/native/survey.hpp"
#include "workloads/trace/native/unmodelled.hpp"

namespace stormglass::trace {
namespace native {
namespace {

/// The ranks' buffers share this much memory, down to the least that is worth a read.
constexpr std::size_t kBufferBudget = std::size_t{64} << 20;
constexpr std::size_t kLeastBuffer = 256;

/// Turns a wait for several requests into ops. A wait for all that are outstanding is one op, in which receives are
/// completed in the order of arrival; any other is a wait for each in turn.
class WaitLists {
 public:
  void follow(const Op& op) {
    if (op.kind == OpKind::WaitAny) {
      taken_by_any_ = std::min(taken_by_any_ + 1, open_.size());
      if (taken_by_any_ == open_.size()) forget();
    } else if (op.request == kAllRequests) {
      forget();
    } else if (op.kind == OpKind::Wait || op.kind == OpKind::WaitOne) {
      // After a wait for any, which requests are left is known only to the engine.
      taken_by_any_ = 0;
      const auto oldest = std::ranges::find(open_, op.request);
      if (oldest == open_.end()) return;
      open_.erase(oldest);
      if (op.kind == OpKind::Wait) std::erase(open_, op.request);
    } else if (op.request != kBlocking) {
      open_.push_back(op.request);
    }
  }

  /// Makes `op` the first wait.
  void begin(const std::vector<int>& requests, Op& op) {
    queued_ = requests;
    std::ranges::sort(queued_);
    if (std::ranges::all_of(open_, [&](int request) { return std::ranges::binary_search(queued_, request); })) {
      queued_.clear();
      op.request = kAllRequests;
    } else {
      queued_.assign(requests.rbegin(), requests.rend() - 1);
    }
  }

  bool next(Op& op) {
    if (queued_.empty()) return false;
    op = {.kind = OpKind::Wait, .request = queued_.back()};
    queued_.pop_back();
    return true;
  }

 private:
  void forget() {
    open_.clear();
    taken_by_any_ = 0;
  }

  std::vector<int> open_;  ///< every request that may be outstanding
  std::size_t taken_by_any_ = 0;
  std::vector<int> queued_;  ///< the rest of a list, last first
};

class NativeTrace final : public Workload {
 public:
  explicit NativeTrace(const std::filesystem::path& path)
      : file_(files_.add(path)), plan_(survey(files_, file_)), parser_(*plan_.communicators) {
    const auto ranks = static_cast<std::size_t>(plan_.info.ranks);
    const std::size_t buffer = std::max(kBufferBudget / ranks, kLeastBuffer);
    cursors_.reserve(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      const auto extents = std::span(plan_.extents).first(plan_.starts[rank + 1]).subspan(plan_.starts[rank]);
      cursors_.push_back({LineReader(files_, file_, extents, buffer)});
    }
    if (plan_.has_wait_lists) waits_.resize(ranks);
  }

  bool next(int rank, Op& op) override {
    Cursor& cursor = cursors_[rank];
    try {
      if ((waits_.empty() || !waits_[rank].next(op)) && !read(rank, cursor, op)) return false;
    } catch (const ValueError& error) {
      throw error.at(cursor.lines.place());
    }
    if (!waits_.empty()) waits_[rank].follow(op);
    op.phase = cursor.phase;
    op.place = cursor.lines.line();
    return true;
  }

  [[nodiscard]] const WorkloadInfo& info() const override { return plan_.info; }
  [[nodiscard]] const Communicator& communicator(int id) const override { return (*plan_.communicators)[id]; }
  [[nodiscard]] std::string locate(int /*rank*/, std::uint32_t place) const override {
    return files_.place(file_, place);
  }
  [[nodiscard]] double progress() const override {
    return plan_.ops == 0 ? 1 : static_cast<double>(taken_) / static_cast<double>(plan_.ops);
  }
  [[nodiscard]] const NamedNumbers& unmodelled() const { return plan_.unmodelled; }

 private:
  struct Cursor {
    LineReader lines;
    std::uint16_t phase = 0;
  };

  bool read(int rank, Cursor& cursor, Op& op) {
    while (std::optional<std::string_view> text = cursor.lines.next()) {
      const Statement statement = parser_.parse(rank, *text, op);
      if (statement == Statement::Phase) {
        const auto phase = plan_.phases.find(trimmed(*text));
        if (phase == plan_.phases.end()) fail_changed();
        cursor.phase = static_cast<std::uint16_t>(phase->second);
      } else if (statement == Statement::WaitList) {
        if (waits_.empty()) fail_changed();
        waits_[rank].begin(parser_.requests(), op);
      }
      if (statement != Statement::Op && statement != Statement::WaitList) continue;
      if (op.kind == OpKind::Collective && !parser_.blocks().empty()) {
        op.uneven = blocks_.get(parser_.blocks(), parser_.incoming());
      }
      ++taken_;
      return true;
    }
    return false;
  }

  [[noreturn]] static void fail_changed() {
    throw ValueError("the file changed while it was being read", "leave it as it is until the run ends");
  }

  FileSet files_;
  int file_;
  Plan plan_;
  Parser parser_;
  BlockCache blocks_;
  std::vector<Cursor> cursors_;
  std::vector<WaitLists> waits_;  ///< by rank; empty if no wait names several requests
  std::uint64_t taken_ = 0;
};

bool recognizes(std::string_view start) {
  start = trimmed(start);
  while (start.starts_with('#')) start = trimmed(start.substr(std::min(start.find('\n'), start.size())));
  start = start.substr(0, start.find('\n'));
  return take_word(start) == kMark;
}

}  // namespace
}  // namespace native

NamedNumbers unmodelled_calls(const Workload& workload) {
  const auto* trace = dynamic_cast<const native::NativeTrace*>(&workload);
  return trace == nullptr ? NamedNumbers{} : trace->unmodelled();
}

std::string unmodelled_warning(const NamedNumbers& calls) {
  std::vector<std::string> parts;
  for (const auto& [call, count] : calls) parts.push_back(fmt::format("{} ({:.0f})", call, count));
  return fmt::format("the trace leaves out calls that are not modelled: {}", fmt::join(parts, ", "));
}

Format native_format() {
  return {"stormglass",
          native::recognizes,
          {},
          [](const std::filesystem::path& path, const std::vector<Assignment>&) -> std::unique_ptr<Workload> {
            return std::make_unique<native::NativeTrace>(path);
          }};
}

}  // namespace stormglass::trace
