#pragma once

#include <cstdint>
#include <map>
#include <memory_resource>
#include <set>
#include <vector>

#include "workloads/trace/ti/action.hpp"

namespace stormglass::trace::ti {

/// Follows one rank's requests, to check its waits and to find the tests that succeeded, which the format omits.
class RequestLedger {
 public:
  explicit RequestLedger(std::pmr::memory_resource* memory) : open_(memory), swept_(memory) {}

  void post(RequestKey key);
  /// These two throw `ValueError` if there is no such request.
  void wait(RequestKey key);
  void test(RequestKey key, std::uint32_t line);
  void wait_any();
  /// False if more requests are outstanding than the `count` that the call was given.
  bool wait_all(double count);
  /// The lines of the tests that act as waits, in order.
  std::vector<std::uint32_t> finish();

 private:
  enum class Kind : std::uint8_t { Post, Wait, Test };
  struct Mention {
    Kind kind;
    std::uint32_t line = 0;
  };
  /// The requests that share a key.
  struct Queue {
    std::size_t unwaited = 0;
    std::vector<Mention> history;  ///< kept only once one of them is tested
  };

  static void find_last_tests(const std::vector<Mention>& history, std::vector<std::uint32_t>& lines);
  void require_swept(RequestKey key) const;

  std::pmr::map<RequestKey, Queue> open_;
  /// Keys that a waitall or waitAny may have completed. Neither says which it did, so a wait may still name them.
  std::pmr::set<RequestKey> swept_;
  std::size_t outstanding_ = 0;
  std::vector<std::uint32_t> final_tests_;
};

}  // namespace stormglass::trace::ti
