#include "tools/record/communicators.hpp"

#include <algorithm>
#include <numeric>

#include "models/hash.hpp"
#include "tools/record/recorder.hpp"
#include "tools/record/requests.hpp"
#include "workloads/trace/native/spelling.hpp"

namespace stormglass::record {
namespace {

// Making a communicator costs an agreement on its context, and in a split an exchange of colours and keys.
constexpr std::string_view kAgreement = "allreduce 4";
constexpr std::string_view kExchange = "allgather 8";

SharedCommunicator& world = *new SharedCommunicator;
/// The record is an attribute, so it ends with its communicator however that is freed.
int attribute = MPI_KEYVAL_INVALID;

std::vector<int> indices_of(MPI_Comm handle) {
  int size = 0;
  PMPI_Comm_size(handle, &size);
  std::vector<int> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

int index_in(MPI_Comm handle) {
  int index = 0;
  PMPI_Comm_rank(handle, &index);
  return index;
}

bool is_inter(MPI_Comm handle) {
  int inter = 0;
  PMPI_Comm_test_inter(handle, &inter);
  return inter != 0;
}

SharedCommunicator adopt(Communicator& parent, MPI_Comm handle) {
  if (handle == MPI_COMM_NULL || is_inter(handle)) return nullptr;
  const std::vector<int> indices = indices_of(handle);
  std::vector<int> members(indices.size());
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group all = MPI_GROUP_NULL;
  PMPI_Comm_group(handle, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &all);
  PMPI_Group_translate_ranks(group, static_cast<int>(indices.size()), indices.data(), all, members.data());
  PMPI_Group_free(&group);
  PMPI_Group_free(&all);
  if (std::ranges::count(members, MPI_UNDEFINED) > 0) return nullptr;
  SharedCommunicator child = parent.child(std::move(members), index_in(handle));
  attach(handle, child);
  return child;
}

int constructed(int result, MPI_Comm from, const MPI_Comm* made, std::string_view cost) {
  return recorded(result, [&] {
    const SharedCommunicator parent = communicator_of(from);
    if (!parent) return;
    recorder().write(text_of(cost, parent->suffix()));
    adopt(*parent, *made);
  });
}

int duplicating(int result, MPI_Comm from, const MPI_Comm* made, const MPI_Request* request) {
  return recorded(result, [&] {
    const SharedCommunicator parent = communicator_of(from);
    if (!parent) return;
    const int number = requests().new_number();
    recorder().write(text_of(kAgreement, " request=", number, parent->suffix()));
    requests().add(request, {.number = number, .communicator = parent->duplicate(), .duplicate = *made});
  });
}

int forget(MPI_Comm, int, void* value, void*) {
  delete static_cast<SharedCommunicator*>(value);
  return MPI_SUCCESS;
}

}  // namespace

const std::string& Communicator::suffix() {
  if (identity_ != 0 && suffix_.empty()) {
    std::array<char, 16> digits{};
    const std::string name(digits.data(), std::to_chars(digits.begin(), digits.end(), identity_, 36).ptr);
    recorder().write(text_of("comm c", name, trace::native::members_text(size(), [&](int i) { return members_[i]; })));
    suffix_ = " comm=c" + name;
  }
  return suffix_;
}

SharedCommunicator Communicator::child(std::vector<int> members, int index) {
  const std::uint64_t hash = std::accumulate(members.begin(), members.end(), identity_, hash_of<int>);
  return std::make_shared<Communicator>(hash_of(hash, children_[hash]++), std::move(members), index);
}

const SharedCommunicator& Communicator::neighborhood() {
  if (!neighborhood_) neighborhood_ = std::make_shared<Communicator>(~identity_, members_, index_);
  return neighborhood_;
}

void start_communicators() {
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &attribute, nullptr);
  world = std::make_shared<Communicator>(0, indices_of(MPI_COMM_WORLD), index_in(MPI_COMM_WORLD));
  adopt(*world, MPI_COMM_SELF);
}

void attach(MPI_Comm handle, SharedCommunicator communicator) {
  PMPI_Comm_set_attr(handle, attribute, new SharedCommunicator(std::move(communicator)));
}

SharedCommunicator communicator_of(MPI_Comm handle) {
  if (handle == MPI_COMM_WORLD) return world;
  SharedCommunicator* value = nullptr;
  int found = 0;
  PMPI_Comm_get_attr(handle, attribute, &value, &found);
  if (found != 0) return *value;
  leave_out(is_inter(handle) ? "intercommunicator" : "unknown-communicator");
  return nullptr;
}

extern "C" {

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) {
  return constructed(PMPI_Comm_dup(comm, made), comm, made, kAgreement);
}

int MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* made) {
  return constructed(PMPI_Comm_dup_with_info(comm, info, made), comm, made, kAgreement);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* made, MPI_Request* request) {
  return duplicating(PMPI_Comm_idup(comm, made, request), comm, made, request);
}

#if MPI_VERSION >= 4
int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* made, MPI_Request* request) {
  return duplicating(PMPI_Comm_idup_with_info(comm, info, made, request), comm, made, request);
}
#endif

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* made) {
  return constructed(PMPI_Comm_split(comm, color, key, made), comm, made, kExchange);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
  return constructed(PMPI_Comm_split_type(comm, type, key, info, made), comm, made, kExchange);
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  return constructed(PMPI_Comm_create(comm, group, made), comm, made, kAgreement);
}

// Only the group takes part.
int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  return recorded(PMPI_Comm_create_group(comm, group, tag, made), [&] {
    const SharedCommunicator parent = communicator_of(comm);
    const SharedCommunicator child = parent ? adopt(*parent, *made) : nullptr;
    if (child) recorder().write(text_of(kAgreement, child->suffix()));
  });
}

int MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm* made) {
  return recorded(PMPI_Intercomm_merge(comm, high, made), [&] {
    const SharedCommunicator child = adopt(*world, *made);
    if (!child) return leave_out("intercommunicator");
    recorder().write(text_of(kAgreement, child->suffix()));
  });
}

int MPI_Cart_create(MPI_Comm comm, int count, const int dims[], const int periods[], int reorder, MPI_Comm* made) {
  return constructed(PMPI_Cart_create(comm, count, dims, periods, reorder, made), comm, made, kAgreement);
}

int MPI_Cart_sub(MPI_Comm comm, const int kept[], MPI_Comm* made) {
  return constructed(PMPI_Cart_sub(comm, kept, made), comm, made, kExchange);
}

int MPI_Graph_create(MPI_Comm comm, int nodes, const int index[], const int edges[], int reorder, MPI_Comm* made) {
  return constructed(PMPI_Graph_create(comm, nodes, index, edges, reorder, made), comm, made, kAgreement);
}

int MPI_Dist_graph_create(MPI_Comm comm, int count, const int sources[], const int degrees[], const int targets[],
                          const int weights[], MPI_Info info, int reorder, MPI_Comm* made) {
  return constructed(PMPI_Dist_graph_create(comm, count, sources, degrees, targets, weights, info, reorder, made), comm,
                     made, kExchange);
}

int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int in, const int sources[], const int in_weights[], int out,
                                   const int targets[], const int out_weights[], MPI_Info info, int reorder,
                                   MPI_Comm* made) {
  return constructed(
      PMPI_Dist_graph_create_adjacent(comm, in, sources, in_weights, out, targets, out_weights, info, reorder, made),
      comm, made, kAgreement);
}

}  // extern "C"

}  // namespace stormglass::record
