#pragma once

#include <array>
#include <string>
#include <vector>

#include "models/resources.hpp"
#include "models/traffic_matrix.hpp"
#include "sim/simulate.hpp"

namespace stormglass {

/// Accounts by rank and by link, reported at a size that does not grow with the job.
class Details {
 public:
  explicit Details(const Job& job);

  void spend(int rank, Activity activity, Time time) { spent_[rank][static_cast<std::size_t>(activity)] += time; }
  void send(int from, int to, Bytes bytes) { matrix_.add(from, to, bytes); }

  /// The `details` of docs/results.md, as JSON text, for a run that ended at `end`.
  [[nodiscard]] std::string text(Time end, const Resources& resources) const;

 private:
  using Spent = std::array<Time, kActivityNames.size()>;

  [[nodiscard]] Breakdown breakdown(int rank, Time end) const;
  [[nodiscard]] Json blocks(Time end) const;
  [[nodiscard]] Json slowest(Time end) const;

  const Job& job_;
  std::vector<Spent> spent_;
  TrafficMatrix matrix_;
};

}  // namespace stormglass
