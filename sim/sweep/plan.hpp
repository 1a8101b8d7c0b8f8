#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/result.hpp"
#include "sim/sweep/axis.hpp"

namespace stormglass::sweep {

/// The simulations of a sweep, in the order of its rows: the last axis fastest, and a point's repeats together.
struct Plan {
  std::vector<Axis> axes;
  std::optional<int> repeats;
  std::vector<Request> requests;
  std::map<std::string, std::string> scaling;  ///< "weak" or "strong", by `Request::workload`
  std::vector<std::string> warnings;

  [[nodiscard]] std::size_t runs_per_point() const { return static_cast<std::size_t>(repeats.value_or(1)); }
  [[nodiscard]] std::size_t points() const { return requests.size() / runs_per_point(); }
  [[nodiscard]] bool varies(std::string_view key) const;
  /// The point's value on each axis.
  [[nodiscard]] std::vector<Assignment> values_at(std::size_t point) const;
  /// The same as an object, with numbers where they are plain.
  [[nodiscard]] Json point_json(std::size_t point) const;
};

/// The flags of `run` that make this request, each flag and its value as two words.
std::vector<std::string> run_arguments(const Request& request);

}  // namespace stormglass::sweep
