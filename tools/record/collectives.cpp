// Each size comes from arguments that are significant on this rank, also with MPI_IN_PLACE.

#include "tools/record/collective.hpp"
#include "workloads/trace/native/spelling.hpp"

namespace stormglass::record {
namespace {

void write(Communicator& group, const MPI_Request* request, std::string line) {
  if (request != nullptr) {
    const int number = requests().new_number();
    line += text_of(" request=", number);
    requests().add(request, {number});
  }
  recorder().write(line + group.suffix());
}

std::string listed(const Communicator& group, const Blocks& blocks) {
  return trace::native::blocks_text(group.size(), [&](int i) { return blocks[i]; });
}

std::string exchanged(const Communicator& group, const void* data, const Blocks& out, const Blocks& in) {
  return text_of("alltoallv ", listed(group, data == MPI_IN_PLACE ? in : out), ' ', listed(group, in));
}

}  // namespace

COLLECTIVE(Barrier, Ibarrier, (MPI_Comm comm), (comm), write(group, request, "barrier"))

COLLECTIVE(Bcast, Ibcast, (void* data, int count, MPI_Datatype type, int root, MPI_Comm comm),
           (data, count, type, root, comm),
           write(group, request, text_of("bcast ", bytes_of(count, type), " root=", root)))

COLLECTIVE(Reduce, Ireduce,
           (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm),
           (out, in, count, type, op, root, comm),
           write(group, request, text_of("reduce ", bytes_of(count, type), " root=", root)))

COLLECTIVE(Allreduce, Iallreduce, (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, count, type, op, comm), write(group, request, text_of("allreduce ", bytes_of(count, type))))

COLLECTIVE(Scan, Iscan, (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, count, type, op, comm), write(group, request, text_of("scan ", bytes_of(count, type))))

COLLECTIVE(Exscan, Iexscan, (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, count, type, op, comm), write(group, request, text_of("exscan ", bytes_of(count, type))))

COLLECTIVE(Gather, Igather,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, int in_count, MPI_Datatype in_type,
            int root, MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, root, comm),
           write(group, request,
                 text_of("gather ", group.index() == root ? bytes_of(in_count, in_type) : bytes_of(out_count, out_type),
                         " root=", root)))

COLLECTIVE(Scatter, Iscatter,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, int in_count, MPI_Datatype in_type,
            int root, MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, root, comm),
           write(group, request,
                 text_of("scatter ",
                         group.index() == root ? bytes_of(out_count, out_type) : bytes_of(in_count, in_type),
                         " root=", root)))

COLLECTIVE(Gatherv, Igatherv,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, const int* in_counts,
            const int* in_offsets, MPI_Datatype in_type, int root, MPI_Comm comm),
           (out, out_count, out_type, in, in_counts, in_offsets, in_type, root, comm),
           write(group, request,
                 text_of("gatherv ",
                         group.index() == root ? listed(group, {in_counts, in_type})
                                               : text_of(bytes_of(out_count, out_type)),
                         " root=", root)))

COLLECTIVE(Scatterv, Iscatterv,
           (const void* out, const int* out_counts, const int* out_offsets, MPI_Datatype out_type, void* in,
            int in_count, MPI_Datatype in_type, int root, MPI_Comm comm),
           (out, out_counts, out_offsets, out_type, in, in_count, in_type, root, comm),
           write(group, request,
                 text_of("scatterv ",
                         group.index() == root ? listed(group, {out_counts, out_type})
                                               : text_of(bytes_of(in_count, in_type)),
                         " root=", root)))

COLLECTIVE(Allgather, Iallgather,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, int in_count, MPI_Datatype in_type,
            MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, comm),
           write(group, request, text_of("allgather ", bytes_of(in_count, in_type))))

COLLECTIVE(Alltoall, Ialltoall,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, int in_count, MPI_Datatype in_type,
            MPI_Comm comm),
           (out, out_count, out_type, in, in_count, in_type, comm),
           write(group, request, text_of("alltoall ", bytes_of(in_count, in_type))))

COLLECTIVE(Allgatherv, Iallgatherv,
           (const void* out, int out_count, MPI_Datatype out_type, void* in, const int* in_counts,
            const int* in_offsets, MPI_Datatype in_type, MPI_Comm comm),
           (out, out_count, out_type, in, in_counts, in_offsets, in_type, comm),
           write(group, request, text_of("allgatherv ", listed(group, {in_counts, in_type}))))

COLLECTIVE(Alltoallv, Ialltoallv,
           (const void* out, const int* out_counts, const int* out_offsets, MPI_Datatype out_type, void* in,
            const int* in_counts, const int* in_offsets, MPI_Datatype in_type, MPI_Comm comm),
           (out, out_counts, out_offsets, out_type, in, in_counts, in_offsets, in_type, comm),
           write(group, request, exchanged(group, out, {out_counts, out_type}, {in_counts, in_type})))

COLLECTIVE(Alltoallw, Ialltoallw,
           (const void* out, const int* out_counts, const int* out_offsets, const MPI_Datatype* out_types, void* in,
            const int* in_counts, const int* in_offsets, const MPI_Datatype* in_types, MPI_Comm comm),
           (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm),
           write(group, request, exchanged(group, out, {out_counts, out_types}, {in_counts, in_types})))

COLLECTIVE(Reduce_scatter, Ireduce_scatter,
           (const void* out, void* in, const int* counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, counts, type, op, comm),
           write(group, request, text_of("reduce_scatter ", listed(group, {counts, type}))))

COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block,
           (const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, count, type, op, comm),
           write(group, request, text_of("reduce_scatter ", listed(group, {count, type}))))

}  // namespace stormglass::record
