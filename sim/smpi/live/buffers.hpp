#pragma once

#include <smpi/smpi.h>

#include <vector>

#include "models/units.hpp"

// Many of SMPI's algorithms mishandle derived types, MPI_IN_PLACE, or the buffers that MPI lets a member leave out.
// These give them plain ones.

namespace stormglass::live {

inline Bytes bytes_of(Bytes count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  return count * size;
}

inline MPI_Aint extent_of(Bytes count, MPI_Datatype type) {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  PMPI_Type_get_extent(type, &lower, &extent);
  return count * extent;
}

inline bool is_predefined(MPI_Datatype type) {
  int unused = 0;
  int combiner = MPI_COMBINER_NAMED;
  PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
  return combiner == MPI_COMBINER_NAMED;
}

/// A copy of `count` elements without their gaps.
inline std::vector<char> packed(const void* buffer, int count, MPI_Datatype type) {
  std::vector<char> bytes(static_cast<std::size_t>(bytes_of(count, type)));
  int position = 0;
  if (!bytes.empty())
    PMPI_Pack(buffer, count, type, bytes.data(), static_cast<int>(bytes.size()), &position, MPI_COMM_WORLD);
  return bytes;
}

inline void unpack(const char* bytes, void* buffer, int count, MPI_Datatype type) {
  const auto size = static_cast<int>(bytes_of(count, type));
  int position = 0;
  if (size > 0) PMPI_Unpack(bytes, size, &position, buffer, count, type, MPI_COMM_WORLD);
}

/// Where an algorithm writes bytes, which are in the program's buffer once this ends.
class Landing {
 public:
  Landing(void* buffer, int count, MPI_Datatype type) : buffer_(buffer), count_(count), type_(type) {
    if (count > 0 && !is_predefined(type)) bytes_ = packed(buffer, count, type);
  }
  Landing(const Landing&) = delete;
  Landing& operator=(const Landing&) = delete;
  ~Landing() {
    if (!bytes_.empty()) unpack(bytes_.data(), buffer_, count_, type_);
  }

  void* data() { return bytes_.empty() ? buffer_ : bytes_.data(); }

 private:
  void* buffer_;
  int count_;
  MPI_Datatype type_;
  std::vector<char> bytes_;
};

}  // namespace stormglass::live
