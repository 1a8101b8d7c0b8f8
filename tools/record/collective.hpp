#pragma once

#include "tools/record/recorder.hpp"
#include "tools/record/requests.hpp"

namespace stormglass::record {

/// The size of each member's or neighbour's block, from whichever form the call has.
class Blocks {
 public:
  Blocks(int count, MPI_Datatype type) : count_(count), type_(type) {}
  Blocks(const int* counts, MPI_Datatype type) : counts_(counts), type_(type) {}
  Blocks(const int* counts, const MPI_Datatype* types) : counts_(counts), types_(types) {}

  std::int64_t operator[](int i) const {
    return bytes_of(counts_ == nullptr ? count_ : counts_[i], types_ == nullptr ? type_ : types_[i]);
  }

 private:
  int count_ = 0;
  const int* counts_ = nullptr;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  const MPI_Datatype* types_ = nullptr;
};

template <class Note>
int collective(int result, MPI_Comm comm, Note note) {
  return recorded(result, [&] {
    if (const SharedCommunicator group = communicator_of(comm)) note(*group);
  });
}

}  // namespace stormglass::record

#define UNPACK(...) __VA_ARGS__

/// Defines both forms of a collective. `parameters` and `arguments` are in parentheses, and include `comm`. The rest
/// is a statement that records it, given the `Communicator& group` and `request`, which is null in the blocking form.
#define COLLECTIVE(blocking, nonblocking, parameters, arguments, ...)                                                  \
  extern "C" int MPI_##blocking(UNPACK parameters) {                                                                   \
    return collective(PMPI_##blocking(UNPACK arguments), comm,                                                         \
                      [&, request = nullptr](Communicator& group) { __VA_ARGS__; });                                   \
  }                                                                                                                    \
  extern "C" int MPI_##nonblocking(UNPACK parameters, MPI_Request* request) {                                          \
    return collective(PMPI_##nonblocking(UNPACK arguments, request), comm, [&](Communicator& group) { __VA_ARGS__; }); \
  }
