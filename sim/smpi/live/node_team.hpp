#pragma once

#include <smpi/smpi.h>

#include <vector>

namespace stormglass::live {

/// One member's view of a communicator, by node. SMPI's own two-level algorithms group ranks by host, and here each
/// rank has a host to itself. Each level runs whatever algorithm suits its own size.
/// Reductions must commute, on a predefined type, and not be in place.
class NodeTeam {
 public:
  /// The calling rank's team, which the first collective on the communicator makes, at no cost.
  static NodeTeam& of(MPI_Comm communicator);
  /// Call it before the communicator is freed, since the next one may have its address.
  static void forget(MPI_Comm communicator);

  explicit NodeTeam(MPI_Comm communicator);

  int barrier();
  int bcast(void* buffer, int count, MPI_Datatype type, int root);
  int reduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, int root);
  int allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op);

 private:
  [[nodiscard]] bool leads() const { return neighbours_.front() == me_; }
  /// A member's index on this node, or -1 if it is on another.
  [[nodiscard]] int position(int member) const;

  int me_ = 0;
  std::vector<int> node_of_;     ///< by member: its leader's index among the leaders
  std::vector<int> neighbours_;  ///< the members on this node, the leader first
  MPI_Comm node_ = MPI_COMM_NULL;
  MPI_Comm leaders_ = MPI_COMM_NULL;
};

}  // namespace stormglass::live
