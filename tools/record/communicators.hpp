#pragma once

#include <mpi.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace stormglass::record {

class Communicator {
 public:
  /// Every member gives the same `identity`, which is 0 for MPI_COMM_WORLD.
  Communicator(std::uint64_t identity, std::vector<int> members, int index)
      : identity_(identity), members_(std::move(members)), index_(index) {}

  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] int world_rank(int index) const { return members_[index]; }

  /// What ends a line that uses it. The first use writes its definition.
  const std::string& suffix();
  /// Members make the same children in the same order, so they agree on an identity without a message.
  std::shared_ptr<Communicator> child(std::vector<int> members, int index);
  std::shared_ptr<Communicator> duplicate() { return child(members_, index_); }
  /// A twin for neighbourhood collectives, whose messages must not match the program's own.
  const std::shared_ptr<Communicator>& neighborhood();

 private:
  std::uint64_t identity_;
  std::vector<int> members_;
  int index_;
  std::string suffix_;
  std::map<std::uint64_t, std::uint64_t> children_;  ///< how many, by the hash of their members
  std::shared_ptr<Communicator> neighborhood_;
};

/// A request may outlive its communicator's handle.
using SharedCommunicator = std::shared_ptr<Communicator>;

void start_communicators();
void attach(MPI_Comm handle, SharedCommunicator communicator);
/// Null for one that a trace cannot describe, and the current call is then counted as unmodelled.
SharedCommunicator communicator_of(MPI_Comm handle);

}  // namespace stormglass::record
