// A neighbourhood collective is recorded as its messages, all under one request.

#include "tools/record/collective.hpp"

namespace stormglass::record {
namespace {

struct Neighbors {
  std::vector<int> sources;
  std::vector<int> targets;
  bool grid = false;
};

Neighbors neighbors_in(MPI_Comm comm, int index) {
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(comm, &topology);
  int count = 0;
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(comm, &count);
    std::vector<int> peers(2 * count);
    for (int axis = 0; axis < count; ++axis) PMPI_Cart_shift(comm, axis, 1, &peers[2 * axis], &peers[2 * axis + 1]);
    return {peers, peers, true};
  }
  if (topology == MPI_GRAPH) {
    PMPI_Graph_neighbors_count(comm, index, &count);
    std::vector<int> peers(count);
    if (count > 0) PMPI_Graph_neighbors(comm, index, count, peers.data());
    return {peers, peers};
  }
  int out = 0;
  int weighted = 0;
  PMPI_Dist_graph_neighbors_count(comm, &count, &out, &weighted);
  // One spare, since MPI refuses the null pointer of an empty vector.
  std::vector<int> sources(count + 1);
  std::vector<int> targets(out + 1);
  std::vector<int> weights(count + out + 1);
  PMPI_Dist_graph_neighbors(comm, count, sources.data(), weights.data(), out, targets.data(), weights.data() + count);
  sources.pop_back();
  targets.pop_back();
  return {sources, targets};
}

void exchange(Communicator& group, MPI_Comm comm, const MPI_Request* request, const Blocks& out, const Blocks& in) {
  const Neighbors neighbors = neighbors_in(comm, group.index());
  Pending pending;
  const auto post = [&](Mode mode, int peer, int tag, std::int64_t bytes) {
    if (peer == MPI_PROC_NULL) return;
    if (pending.number == kNoRequest) pending.number = requests().new_number();
    recorder().write(Message{mode, group.neighborhood(), peer, neighbors.grid ? tag : 0, bytes}.line(pending.number));
  };
  // On a short periodic axis both neighbours are one rank, so the tag is the direction of travel.
  for (int i = 0; i < std::ssize(neighbors.sources); ++i) post(Mode::Receive, neighbors.sources[i], i ^ 1, in[i]);
  for (int i = 0; i < std::ssize(neighbors.targets); ++i) post(Mode::Standard, neighbors.targets[i], i, out[i]);
  if (request != nullptr) return requests().add(request, pending);
  requests().complete(pending, nullptr);
  requests().write_wait();
}

}  // namespace

COLLECTIVE(Neighbor_allgather, Ineighbor_allgather,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, int in_count, MPI_Datatype in_type,
            MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, comm),
           exchange(group, comm, request, {out_count, out_type}, {in_count, in_type}))

COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, int in_count, MPI_Datatype in_type,
            MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, comm),
           exchange(group, comm, request, {out_count, out_type}, {in_count, in_type}))

COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, const int* in_counts,
            const int* in_offsets, MPI_Datatype in_type, MPI_Comm comm),
           (out, out_count, out_type, in, in_counts, in_offsets, in_type, comm),
           exchange(group, comm, request, {out_count, out_type}, {in_counts, in_type}))

COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv,
           (const void* out, const int* out_counts, const int* out_offsets, MPI_Datatype out_type, void* in,
            const int* in_counts, const int* in_offsets, MPI_Datatype in_type, MPI_Comm comm),
           (out, out_counts, out_offsets, out_type, in, in_counts, in_offsets, in_type, comm),
           exchange(group, comm, request, {out_counts, out_type}, {in_counts, in_type}))

COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw,
           (const void* out, const int* out_counts, const MPI_Aint* out_offsets, const MPI_Datatype* out_types,
            void* in, const int* in_counts, const MPI_Aint* in_offsets, const MPI_Datatype* in_types, MPI_Comm comm),
           (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm),
           exchange(group, comm, request, {out_counts, out_types}, {in_counts, in_types}))

}  // namespace stormglass::record
