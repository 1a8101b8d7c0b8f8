#include "sim/smpi/live/node_team.hpp"

#include <map>
#include <numeric>
#include <unordered_map>

#include "sim/smpi/internals.hpp"
#include "sim/smpi/live/buffers.hpp"
#include "sim/smpi/live/session.hpp"

namespace stormglass::live {
namespace {

namespace colls = simgrid::smpi::colls;
using Smpi = simgrid::smpi::Request;

std::map<std::pair<int, MPI_Comm>, NodeTeam>& teams() {
  static std::map<std::pair<int, MPI_Comm>, NodeTeam> by_rank;
  return by_rank;
}

std::vector<int> ranks_of(MPI_Comm communicator) {
  int size = 0;
  PMPI_Comm_size(communicator, &size);
  std::vector<int> members(size);
  std::iota(members.begin(), members.end(), 0);
  std::vector<int> ranks(size);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  PMPI_Comm_group(communicator, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, size, members.data(), world, ranks.data());
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  return ranks;
}

int wait(MPI_Request request) { return Smpi::wait(&request, MPI_STATUS_IGNORE); }

}  // namespace

NodeTeam& NodeTeam::of(MPI_Comm communicator) {
  const std::pair key = {Session::rank(), communicator};
  if (const auto found = teams().find(key); found != teams().end()) return found->second;
  // Other ranks run while this one makes its team, and change the map.
  NodeTeam team(communicator);
  return teams().emplace(key, std::move(team)).first->second;
}

void NodeTeam::forget(MPI_Comm communicator) {
  auto entry = teams().extract({Session::rank(), communicator});
  if (entry.empty()) return;
  PMPI_Comm_free(&entry.mapped().node_);
  if (entry.mapped().leads()) PMPI_Comm_free(&entry.mapped().leaders_);
}

NodeTeam::NodeTeam(MPI_Comm communicator) {
  PMPI_Comm_rank(communicator, &me_);
  std::unordered_map<int, int> indices;
  for (const int rank : ranks_of(communicator)) {
    const int node = Session::get().job().placement.seats[rank].node;
    node_of_.push_back(indices.try_emplace(node, indices.size()).first->second);
  }
  for (int member = 0; member < std::ssize(node_of_); ++member) {
    if (node_of_[member] == node_of_[me_]) neighbours_.push_back(member);
  }
  Session::core().free = true;
  PMPI_Comm_split(communicator, node_of_[me_], me_, &node_);
  PMPI_Comm_split(communicator, leads() ? 0 : MPI_UNDEFINED, me_, &leaders_);
  Session::core().free = false;
}

int NodeTeam::position(int member) const {
  const auto found = std::ranges::find(neighbours_, member);
  return found == neighbours_.end() ? -1 : static_cast<int>(found - neighbours_.begin());
}

int NodeTeam::barrier() {
  char nothing = 0;
  // SMPI skips a reduction of nothing, so the binomial tree that gathers the node is spelt out.
  const int me = position(me_);
  for (int step = 1; step < std::ssize(neighbours_); step *= 2) {
    if ((me & step) != 0) {
      wait(Smpi::isend(&nothing, 0, MPI_BYTE, me - step, 0, node_));
      break;
    }
    if (me + step < std::ssize(neighbours_)) wait(Smpi::irecv(&nothing, 0, MPI_BYTE, me + step, 0, node_));
  }
  if (leads()) colls::barrier(leaders_);
  return colls::bcast(&nothing, 0, MPI_BYTE, 0, node_);
}

int NodeTeam::bcast(void* buffer, int count, MPI_Datatype type, int root) {
  const int local_root = position(root);
  if (local_root > 0 && me_ == root) wait(Smpi::isend(buffer, count, type, 0, 0, node_));
  if (local_root > 0 && leads()) wait(Smpi::irecv(buffer, count, type, local_root, 0, node_));
  if (leads()) colls::bcast(buffer, count, type, node_of_[root], leaders_);
  return colls::bcast(buffer, count, type, std::max(local_root, 0), node_);
}

int NodeTeam::reduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, int root) {
  const int local_root = position(root);
  std::vector<char> of_node(bytes_of(count, type));
  colls::reduce(in, of_node.data(), count, type, op, 0, node_);
  if (!leads()) return me_ == root ? wait(Smpi::irecv(out, count, type, 0, 0, node_)) : MPI_SUCCESS;
  std::vector<char> of_all(bytes_of(count, type));
  const int status =
      colls::reduce(of_node.data(), me_ == root ? out : of_all.data(), count, type, op, node_of_[root], leaders_);
  return local_root > 0 ? wait(Smpi::isend(of_all.data(), count, type, local_root, 0, node_)) : status;
}

int NodeTeam::allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op) {
  std::vector<char> of_node(bytes_of(count, type));
  colls::reduce(in, of_node.data(), count, type, op, 0, node_);
  if (leads()) colls::allreduce(of_node.data(), out, count, type, op, leaders_);
  return colls::bcast(out, count, type, 0, node_);
}

}  // namespace stormglass::live
