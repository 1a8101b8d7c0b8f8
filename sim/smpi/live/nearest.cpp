#include "sim/smpi/live/nearest.hpp"

#include <bit>

namespace stormglass::live {
namespace {

using enum Collective;

struct Nearest {
  Collective collective;
  std::string_view ours;
  const char* smpi;
  const char* otherwise = smpi;  ///< if the members are not a power of two
};

constexpr auto kNearest = std::to_array<Nearest>({
    {Barrier, "dissemination", "ompi_bruck"},
    {Barrier, "recursive-doubling", "ompi_recursivedoubling"},
    {Barrier, "binomial", "ompi_tree"},
    {Bcast, "binomial", "binomial_tree"},
    {Bcast, "scatter-doubling", "scatter_rdb_allgather", "scatter_LR_allgather"},
    {Bcast, "scatter-ring", "scatter_LR_allgather"},
    {Bcast, "linear", "flattree"},
    {Reduce, "binomial", "binomial"},
    {Reduce, "rabenseifner", "scatter_gather"},
    {Reduce, "linear", "ompi_basic_linear"},
    {Allreduce, "recursive-doubling", "rdb"},
    {Allreduce, "rabenseifner", "rab_rdb"},
    {Allreduce, "ring", "lr"},
    {Allreduce, "binomial", "redbcast"},
    {Gather, "binomial", "ompi_binomial"},
    {Gather, "linear", "default"},
    {Scatter, "binomial", "ompi_binomial"},
    {Scatter, "linear", "default"},
    {Allgather, "recursive-doubling", "rdb", "bruck"},
    {Allgather, "bruck", "bruck"},
    {Allgather, "ring", "NTSLR"},
    {Allgatherv, "recursive-doubling", "mpich_rdb", "ompi_bruck"},
    {Allgatherv, "bruck", "ompi_bruck"},
    {Allgatherv, "ring", "mpich_ring"},
    {Alltoall, "bruck", "bruck"},
    {Alltoall, "scattered", "basic_linear"},
    {Alltoall, "pairwise", "pair", "ring"},
    {Alltoallv, "scattered", "ompi_basic_linear"},
    {Alltoallv, "pairwise", "pair", "ring"},
    {ReduceScatter, "recursive-halving", "ompi_basic_recursivehalving"},
    {ReduceScatter, "pairwise", "mpich_pair"},
    {ReduceScatter, "ring", "ompi_ring"},
});

}  // namespace

const char* nearest_algorithm(Collective collective, const Algorithm& algorithm, int size, Bytes count) {
  // SMPI's scatters hang or overrun unless every member gets a part.
  const bool too_short = collective == Bcast && algorithm.split && (count + size - 1) / size * (size - 1) >= count;
  if (collective == Reduce && algorithm.name == "rabenseifner" && count < size) return "binomial";
  const auto* nearest = std::ranges::find_if(
      kNearest, [&](const Nearest& entry) { return entry.collective == collective && entry.ours == algorithm.name; });
  if (nearest == kNearest.end() || size == 1 || too_short) return "default";
  return std::has_single_bit(static_cast<unsigned>(size)) ? nearest->smpi : nearest->otherwise;
}

}  // namespace stormglass::live
