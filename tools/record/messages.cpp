#include "tools/record/recorder.hpp"
#include "tools/record/requests.hpp"

namespace stormglass::record {
namespace {

Message message_of(Mode mode, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  if (peer == MPI_PROC_NULL) return {mode};
  return {mode, communicator_of(comm), peer, tag, bytes_of(count, type)};
}

Message message_of(const MPI_Status& status, MPI_Comm comm) {
  if (status.MPI_SOURCE == MPI_PROC_NULL) return {Mode::Receive};
  return received(communicator_of(comm), status);
}

void write_blocking(const Message& message) {
  if (message.communicator) recorder().write(message.line(message.mode == Mode::Buffered ? kDetached : kNoRequest));
}

void write_exchange(const Message& out, const Message& in) {
  const Pending receive = requests().post(in);
  const Pending send = requests().post(out);
  requests().complete(receive, nullptr);
  requests().complete(send, nullptr);
  requests().write_wait();
}

void start(MPI_Request before, const MPI_Request* request) {
  auto entry = requests().persistent.extract(before);
  if (entry.empty()) return leave_out("");
  requests().add(request, requests().post(entry.mapped()));
  // Open MPI changes the handle of a request whose last message is still on its way.
  entry.key() = *request;
  requests().persistent.insert(std::move(entry));
}

/// A matched probe takes the message, so the receive starts there.
void note_match(MPI_Message handle, const MPI_Status& status, MPI_Comm comm) {
  if (handle == MPI_MESSAGE_NO_PROC) return;
  Pending pending = requests().post(message_of(status, comm));
  pending.receives = false;
  requests().probed[handle] = std::move(pending);
}

Pending take_match(MPI_Message handle) {
  auto entry = requests().probed.extract(handle);
  return entry.empty() ? Pending{} : std::move(entry.mapped());
}

/// The program's status, or one in its place.
class Status {
 public:
  explicit Status(MPI_Status* given) : status_(given == MPI_STATUS_IGNORE ? &own_ : given) {}
  Status(const Status&) = delete;
  Status& operator=(const Status&) = delete;

  MPI_Status* get() { return status_; }

 private:
  MPI_Status own_{};
  MPI_Status* status_;
};

}  // namespace

#define SEND_MODE(blocking, nonblocking, mode)                                                                  \
  int MPI_##blocking(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {        \
    return recorded(PMPI_##blocking(data, count, type, peer, tag, comm),                                        \
                    [&] { write_blocking(message_of(mode, count, type, peer, tag, comm)); });                   \
  }                                                                                                             \
  int MPI_##nonblocking(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,       \
                        MPI_Request* request) {                                                                 \
    return recorded(PMPI_##nonblocking(data, count, type, peer, tag, comm, request), [&] {                      \
      requests().add(request, requests().post(message_of(mode, count, type, peer, tag, comm)));                 \
    });                                                                                                         \
  }                                                                                                             \
  int MPI_##blocking##_init(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,   \
                            MPI_Request* request) {                                                             \
    return recorded(PMPI_##blocking##_init(data, count, type, peer, tag, comm, request),                        \
                    [&] { requests().persistent[*request] = message_of(mode, count, type, peer, tag, comm); }); \
  }

extern "C" {

SEND_MODE(Send, Isend, Mode::Standard)
SEND_MODE(Rsend, Irsend, Mode::Standard)
SEND_MODE(Ssend, Issend, Mode::Synchronous)
SEND_MODE(Bsend, Ibsend, Mode::Buffered)

int MPI_Recv(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status* given) {
  Status status(given);
  return recorded(PMPI_Recv(data, count, type, peer, tag, comm, status.get()),
                  [&] { write_blocking(message_of(*status.get(), comm)); });
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
  return recorded(PMPI_Irecv(data, count, type, peer, tag, comm, request), [&] {
    requests().add(request, requests().post(message_of(Mode::Receive, count, type, peer, tag, comm)));
  });
}

int MPI_Recv_init(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
  return recorded(PMPI_Recv_init(data, count, type, peer, tag, comm, request),
                  [&] { requests().persistent[*request] = message_of(Mode::Receive, count, type, peer, tag, comm); });
}

int MPI_Start(MPI_Request* request) {
  const MPI_Request before = *request;
  return recorded(PMPI_Start(request), [&] { start(before, request); });
}

int MPI_Startall(int count, MPI_Request list[]) {
  const std::vector<MPI_Request> before(list, list + std::max(count, 0));
  return recorded(PMPI_Startall(count, list), [&] {
    for (int i = 0; i < count; ++i) start(before[i], list + i);
  });
}

int MPI_Sendrecv(const void* out, int out_count, MPI_Datatype out_type, int target, int out_tag, void* in, int in_count,
                 MPI_Datatype in_type, int source, int in_tag, MPI_Comm comm, MPI_Status* given) {
  Status status(given);
  const int result = PMPI_Sendrecv(out, out_count, out_type, target, out_tag, in, in_count, in_type, source, in_tag,
                                   comm, status.get());
  return recorded(result, [&] {
    write_exchange(message_of(Mode::Standard, out_count, out_type, target, out_tag, comm),
                   message_of(*status.get(), comm));
  });
}

int MPI_Sendrecv_replace(void* data, int count, MPI_Datatype type, int target, int out_tag, int source, int in_tag,
                         MPI_Comm comm, MPI_Status* given) {
  Status status(given);
  return recorded(PMPI_Sendrecv_replace(data, count, type, target, out_tag, source, in_tag, comm, status.get()), [&] {
    write_exchange(message_of(Mode::Standard, count, type, target, out_tag, comm), message_of(*status.get(), comm));
  });
}

// These three leave no line: the receives do the waiting. Their time is still not compute.
int MPI_Probe(int peer, int tag, MPI_Comm comm, MPI_Status* status) { return PMPI_Probe(peer, tag, comm, status); }

int MPI_Iprobe(int peer, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return recorded(PMPI_Iprobe(peer, tag, comm, flag, status), [&] {
    if (*flag == 0) recorder().clock.polled();
  });
}

int MPI_Buffer_detach(void* buffer, int* size) { return PMPI_Buffer_detach(buffer, size); }

int MPI_Mprobe(int peer, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* given) {
  Status status(given);
  return recorded(PMPI_Mprobe(peer, tag, comm, message, status.get()),
                  [&] { note_match(*message, *status.get(), comm); });
}

int MPI_Improbe(int peer, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* given) {
  Status status(given);
  return recorded(PMPI_Improbe(peer, tag, comm, flag, message, status.get()), [&] {
    if (*flag == 0) return recorder().clock.polled();
    note_match(*message, *status.get(), comm);
  });
}

int MPI_Mrecv(void* data, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  const Pending match = take_match(*message);
  return recorded(PMPI_Mrecv(data, count, type, message, status), [&] {
    requests().complete(match, nullptr);
    requests().write_wait();
  });
}

int MPI_Imrecv(void* data, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  const Pending match = take_match(*message);
  return recorded(PMPI_Imrecv(data, count, type, message, request), [&] { requests().add(request, match); });
}

}  // extern "C"

}  // namespace stormglass::record
